"""Saves the result of each test that unittest's runner runs. Every Python loads this, so it imports little until then."""

import os
import sys

STATUSES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
    "addSubTest": "passed",
}
# A test reports each of its subtests, and the highest result among them stands.
RANKS = [None, "skipped", "passed", "failed"]


class AwaitRunner:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if name != "unittest.runner":
            return None
        from importlib.machinery import PathFinder

        try:
            import steplamp_results
        except ImportError:
            return None  # The program has taken our folder off sys.path.
        spec = PathFinder.find_spec(name, path)
        load = spec.loader.exec_module

        def load_and_follow(module):
            load(module)
            follow(module.TextTestRunner, steplamp_results)

        spec.loader.exec_module = load_and_follow
        return spec


def follow(runner_class, shared):
    run = runner_class.run

    def run_and_record(runner, test):
        if shared.is_nested():
            return run(runner, test)
        results = shared.Results("unittest")
        make_result = runner._makeResult
        runner._makeResult = lambda: listened_to(make_result(), results)
        try:
            result = run(runner, test)
            results.finished = not (result.shouldStop and result.wasSuccessful())
            return result
        finally:
            del runner._makeResult
            results.close()

    runner_class.run = run_and_record


def listened_to(result, results):
    def listen(method, status):
        add = getattr(result, method)

        def note_and_add(test, *details, **named):
            has_failed = method == "addSubTest" and details[-1] is not None
            note(results, test, "failed" if has_failed else status)
            return add(test, *details, **named)

        setattr(result, method, note_and_add)

    for method, status in STATUSES.items():
        listen(method, status)
    return result


def note(results, test, status):
    from steplamp_results import UNLOADED

    if type(test).__name__ == "_SubTest":
        test = test.test_case
    file, names, is_whole = locate(test)
    is_suite = is_whole and status == "failed"
    key = (file, *names)
    if RANKS.index(status) > RANKS.index(results.tests.get(key, {}).get("status")):
        names = names + [UNLOADED] if is_suite else names
        results.tests[key] = {"file": file, "names": names, "status": status, "isSuite": is_suite}


def locate(test):
    """A test's file and names, and whether it stands for a whole module or class that did not get to run."""
    kind = type(test)
    if kind.__module__ == "unittest.loader":
        return file_of(test._testMethodName), [], True
    if kind.__module__ == "unittest.suite":
        # Such as `setUpClass (tests.test_a.Sums)`.
        fixture, _, owner = test.id().rstrip(")").partition(" (")
        module, _, name = owner.rpartition(".")
        return (file_of(module), [name], True) if fixture.endswith("Class") else (file_of(owner), [], True)
    if kind.__module__ in ("doctest", "unittest.case") or not hasattr(test, "_testMethodName"):
        return "", [test.id()], False
    return file_of(kind.__module__), [kind.__qualname__, test._testMethodName], False


def file_of(module):
    """One that failed to load is not among `sys.modules`."""
    stems = (os.path.join(folder, *module.split(".")) for folder in sys.path)
    files = (stem + ending for stem in stems for ending in (".py", os.sep + "__init__.py"))
    file = getattr(sys.modules.get(module), "__file__", None) or next(filter(os.path.isfile, files), "")
    return file and os.path.abspath(file)


sys.meta_path.insert(0, AwaitRunner)
