"""In a copy of a project, sends imports that would reach the original (an editable install, say) to the copy."""

import importlib.machinery
import importlib.util
import json
import os
import sys
from typing import Optional, Sequence

HERE = os.path.dirname(os.path.abspath(__file__))
with open(os.path.join(os.path.dirname(HERE), "plan.json"), encoding="utf8") as plan_file:
    PLAN = json.load(plan_file)


def in_copy(path: str) -> str:
    real = os.path.realpath(path)
    is_in_original = (real + os.sep).startswith(PLAN["original"] + os.sep)
    return PLAN["copy"] + real[len(PLAN["original"]) :] if is_in_original else path


class Redirect:
    """Asks the other finders, among them those that editable installs add, and moves their answer."""

    @classmethod
    def find_spec(
        cls, name: str, path: Optional[Sequence[str]] = None, target: object = None
    ) -> Optional[importlib.machinery.ModuleSpec]:
        for finder in sys.meta_path[sys.meta_path.index(cls) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is None:
                continue
            if not spec.has_location or in_copy(spec.origin) == spec.origin:
                return spec
            if not os.path.exists(in_copy(spec.origin)):
                raise ModuleNotFoundError("No module named %r" % name, name=name)
            return importlib.util.spec_from_file_location(name, in_copy(spec.origin))
        return None


sys.path[:] = [in_copy(entry) if entry else entry for entry in sys.path]
sys.meta_path.insert(0, Redirect)

# Python refuses to import a module that is listed as None.
for hidden in os.environ.get("STEPLAMP_HIDDEN_MODULES", "").split():
    sys.modules[hidden] = None
