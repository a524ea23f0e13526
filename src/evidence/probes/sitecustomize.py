"""Runs as each Python of a command starts, so even Python 2 must be able to read it."""

import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))

if sys.version_info >= (3, 6):
    if os.path.exists(os.path.join(os.path.dirname(HERE), "plan.json")):
        import steplamp_copy
    import steplamp_unittest

# This file hides any other of its name, which must still run.
ours = sys.modules.pop("sitecustomize")
places = [index for index, entry in enumerate(sys.path) if entry == HERE]
sys.path[:] = [entry for entry in sys.path if entry != HERE]
try:
    import sitecustomize
except ImportError:
    sys.modules["sitecustomize"] = ours
finally:
    for index in places:
        sys.path.insert(index, HERE)
