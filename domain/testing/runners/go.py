"""`go test`, which a wrapper on the PATH runs with `-json`. In GOFLAGS, that flag would make `go vet` always pass."""

import json
import os
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping
from glob import escape, glob
from typing import Any

import psutil
from gatedeck.domain.testing.results import FAILED, PASSED, SKIPPED, TestResult
from gatedeck.domain.testing.runner import INJECTED, REPORTS_VARIABLE, CommandRun, Runner, read_text
from gatedeck.domain.testing.wrappers import path_with_wrapper

_OUTCOMES = {"pass": PASSED, "fail": FAILED, "skip": SKIPPED}
_PROGRESS = r"\s*(=== [A-Z]+ |--- [A-Z]+: |FAIL\b|exit status )"


class Go(Runner):
    def prepare(self, run: CommandRun, environment: Mapping[str, str]) -> dict[str, str]:
        script = shlex.join([psutil.Process().exe(), "-I", "-S", os.path.join(INJECTED, "go_test.py")])
        action = f'[ "$1" = test ] && [ -d "${REPORTS_VARIABLE}" ] && exec {script} "$@"'
        return {"PATH": path_with_wrapper(environment.get("PATH", os.defpath), run.root, "go", action)}

    def read(self, run: CommandRun) -> list[TestResult] | None:
        files = run.report_files(".go.jsonl")
        if not files:
            return None
        results: list[TestResult] = []
        try:
            for file in files:
                start, *events = map(json.loads, read_text(file).rstrip("\n").split("\n"))
                results += _results(run, start["Folder"], events)
        except (ValueError, KeyError, TypeError):
            return None
        return results


def _results(run: CommandRun, folder: str, events: list[dict[str, Any]]) -> Iterator[TestResult]:
    # A package's own outcome and output are under the empty name.
    packages: dict[str, dict[str, str]] = defaultdict(dict)
    output: dict[tuple[str, str], list[str]] = defaultdict(list)
    for event in events:
        package, test, action = event.get("Package") or event["ImportPath"], event.get("Test", ""), event["Action"]
        if "Output" in event and not re.match(_PROGRESS, event["Output"]):
            output[package, test].append(event["Output"].lstrip(" "))
        if action == "run":
            # A panic or a time-out leaves a test without an end.
            packages[package].setdefault(test, "")
        elif action in _OUTCOMES and packages[package].get(test) != FAILED:
            packages[package][test] = _OUTCOMES[action]
        if "FailedBuild" in event:
            output[package, ""] += output[event["FailedBuild"], ""]
    for package, outcomes in packages.items():
        package_folder = _package_folder(folder, package)
        files = _test_files(run, package_folder)
        has_failed = outcomes.pop("", FAILED) == FAILED
        outcomes = {test: outcome or FAILED for test, outcome in outcomes.items()}
        if has_failed and FAILED not in outcomes.values():
            yield TestResult(package, "", run.relative(package_folder), FAILED, "".join(output[package, ""]))
        for test, outcome in outcomes.items():
            name = test.partition("/")[0]
            message = "".join(output[package, test])
            if outcome == FAILED and not message and any(other.startswith(f"{test}/") for other in outcomes):
                message = "a subtest failed"
            yield TestResult(f"{package}.{test}", name, files.get(name, ""), outcome, message)


def _package_folder(folder: str, package: str) -> str:
    """Finds a package in the module that contains `folder`; empty if it is in another."""
    while folder != os.path.dirname(folder):
        if module := re.search(r'(?m)^module\s+"?([^\s"]+)', read_text(f"{folder}/go.mod")):
            if f"{package}/".startswith(f"{module[1]}/"):
                return folder + package.removeprefix(module[1])
            return ""
        folder = os.path.dirname(folder)
    return ""


def _test_files(run: CommandRun, package_folder: str) -> dict[str, str]:
    """Gives the file of each of a package's test functions, which Go does not report."""
    if not package_folder:
        return {}
    files: dict[str, str] = {}
    for file in sorted(glob(f"{escape(package_folder)}/*_test.go")):
        files |= dict.fromkeys(re.findall(r"(?m)^func (\w+)\(", read_text(file)), run.relative(file))
    return files
