"""A pytest plugin that saves the result of each test for steplamp."""

import json
import os
from typing import List, Optional, Set, Tuple

import pytest
from steplamp_results import PROBES, UNLOADED, Results, is_nested


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: "pytest.Config") -> None:
    if not is_nested():
        early_config.pluginmanager.register(Recorder(early_config), "steplamp-recorder")


class Recorder(Results):
    def __init__(self, config: "pytest.Config") -> None:
        super().__init__("pytest")
        self.root = str(getattr(config, "rootpath", None) or config.rootdir)
        self.has_started = False
        self.skip: Optional[Set[str]] = None
        plan = os.path.join(PROBES, "plan.json")
        if os.path.exists(plan):
            with open(plan, encoding="utf8") as file:
                self.skip = set(json.load(file)["skip"])
        config.add_cleanup(self.close)

    def pytest_configure(self, config: "pytest.Config") -> None:
        self.has_started = True
        # --help and the like end here, with no session.
        self.finished = True
        # In a copy, one file that does not load must not hide the results of the others.
        if self.skip is not None:
            config.option.continue_on_collection_errors = True
            config.option.maxfail = 0

    def pytest_sessionstart(self) -> None:
        self.finished = False

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: List["pytest.Item"]) -> None:
        if self.skip:
            items[:] = [item for item in items if self.locate(item.nodeid)[0] not in self.skip]

    def pytest_collectreport(self, report: "pytest.CollectReport") -> None:
        if report.failed:
            self.note(report.nodeid, "failed", UNLOADED)
        elif report.skipped:
            self.note(report.nodeid, "skipped")

    def pytest_runtest_logreport(self, report: "pytest.TestReport") -> None:
        # A test reports its set-up, its call, each subtest and its teardown. Any failure among them stands.
        if report.outcome == "rerun" or self.tests.get(report.nodeid, {}).get("status") == "failed":
            return
        if report.when == "call" or not report.passed:
            self.note(report.nodeid, report.outcome)

    def pytest_sessionfinish(self, session: "pytest.Session", exitstatus: int) -> None:
        has_stopped_early = len(self.tests) < len({item.nodeid for item in getattr(session, "items", [])})
        self.finished = not has_stopped_early or exitstatus != 0 or session.config.option.collectonly

    def locate(self, node_id: str) -> Tuple[str, List[str]]:
        path, bracket, parameters = node_id.partition("[") if "::" in node_id.partition("[")[0] else (node_id, "", "")
        file, *names = path.split("::")
        if names:
            names[-1] += bracket + parameters
        return (os.path.normpath(os.path.join(self.root, file)) if file else ""), names

    def note(self, node_id: str, status: str, suite_fault: str = "") -> None:
        file, names = self.locate(node_id)
        result = {"file": file, "names": names + [suite_fault], "status": status, "isSuite": bool(suite_fault)}
        self.tests[node_id] = result

    def close(self) -> None:
        if not self.has_started:
            self.note("", "failed", UNLOADED)
        super().close()
