"""What the probes of pytest and unittest share."""

import json
import os
import sys
import time
from typing import Dict, Optional

PROBES = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
IS_ACTIVE = "STEPLAMP_PYTHON_RUNNER"
UNLOADED = "(did not load or finish)"


def is_nested() -> bool:
    """A runner that a test starts is not counted, nor is a worker of xdist, whose results reach the first process."""
    return os.environ.get(IS_ACTIVE) == PROBES


class Results:
    """One run of one runner. A process that is killed leaves the first, empty note, which reads as cut short."""

    def __init__(self, runner: str) -> None:
        self.runner = runner
        self.path = os.path.join(PROBES, "results", "%d-%d.json" % (time.time() * 1000, os.getpid()))
        self.tests: Dict[object, Dict[str, object]] = {}
        self.finished = False
        self.environment = {name: os.environ.get(name) for name in (IS_ACTIVE, "PATH", "NODE_OPTIONS", "RUBYOPT")}
        while os.path.exists(self.path):
            self.path += "~.json"
        self.hide_probes()
        self.save()

    def hide_probes(self) -> None:
        os.environ[IS_ACTIVE] = PROBES
        folders = os.environ.get("PATH", "").split(os.pathsep)
        os.environ["PATH"] = os.pathsep.join(folder for folder in folders if not folder.startswith(PROBES))
        preload = "--require=" + json.dumps(os.path.join(PROBES, "node.cjs"), ensure_ascii=False)
        os.environ["NODE_OPTIONS"] = os.environ.get("NODE_OPTIONS", "").replace(preload, "").strip()
        preload = "-r" + os.path.join(PROBES, "steplamp_ruby.rb")
        os.environ["RUBYOPT"] = os.environ.get("RUBYOPT", "").replace(preload, "").strip()

    def close(self) -> None:
        self.save(loaded_modules())
        for name, value in self.environment.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value

    def save(self, modules: Optional[Dict[str, str]] = None) -> None:
        results = {"runner": self.runner, "finished": self.finished, "tests": list(self.tests.values())}
        try:
            with open(self.path + ".part", "w", encoding="utf8") as file:
                json.dump({**results, "modules": modules or {}}, file)
            os.replace(self.path + ".part", self.path)
        except OSError:
            pass  # The tests' own outcome must not depend on us.


def loaded_modules() -> Dict[str, str]:
    """The file of each outermost module that is not Python's own. `google.protobuf` is one, as `google` has no file."""
    files = {name: file_of(module) for name, module in list(sys.modules.items())}
    own = os.path.dirname(os.__file__) + os.sep
    return {
        name: os.path.realpath(file)
        for name, file in files.items()
        if file
        and not files.get(name.rpartition(".")[0])
        and not file.startswith(PROBES)
        and ("-packages" + os.sep in file or not file.startswith(own))
    }


def file_of(module: object) -> Optional[str]:
    try:
        # Asking in the usual way would make a lazy module load.
        file = object.__getattribute__(module, "__dict__").get("__file__")
    except AttributeError:
        return None
    return file if isinstance(file, str) else None
