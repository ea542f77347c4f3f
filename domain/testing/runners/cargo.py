"""`cargo test`, whose results are read from its output. It has no report on stable Rust."""

import os
import re
from collections.abc import Iterator

from gatedeck.domain.testing.results import FAILED, PASSED, SKIPPED, TestResult
from gatedeck.domain.testing.runner import CommandRun, Runner

_BINARY = r"(?m)^ +(?:Running (?:unittests )?(?P<source>\S+) \(\S*/(?P<name>[\w-]+)-\w+\)|Doc-tests (?P<crate>\S+))$"
_TEST = r"(?m)^test (.+?)(?: - should panic| - compile fail| - compile)? \.\.\. (ok|FAILED|ignored)\b(?:, (.*))?"
_SUMMARY = r"(?m)^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored;"
_MESSAGE = r"(?ms)^---- ([^\n]+) stdout ----\n(.*?)(?=^---- |^failures:|^note: run with `RUST_BACKTRACE)"
_COMPILE_ERROR = r"(?m)^(error.*)\n +--> (\S+?):\d+.*"
_OUTCOMES = {"ok": PASSED, "FAILED": FAILED, "ignored": SKIPPED}


class Cargo(Runner):
    def read(self, run: CommandRun) -> list[TestResult] | None:
        if "error: could not compile `" in run.output and re.search(r"\bcargo (\+\S+ )?(nex)?test\b", run.command):
            return _compile_errors(run) or None
        if "\ntest result: " not in run.output or re.search(r"Finished `?bench\b", run.output):
            return None
        binaries = list(re.finditer(_BINARY, run.output))
        ends = [binary.start() for binary in binaries[1:]] + [len(run.output)]
        results: list[TestResult] = []
        for binary, end in zip(binaries, ends, strict=False):
            results += _results(run, binary, run.output[binary.end() : end])
        total = sum(int(count) for counts in re.findall(_SUMMARY, run.output) for count in counts)
        if total != len(results):
            # `--quiet` prints no names, and `--nocapture` mixes them with the tests' own output.
            return None
        if not results and ("--doc" in run.words or (binaries and all(binary["crate"] for binary in binaries))):
            # `cargo test --doc` is a usual step for crates that have no examples yet.
            return None
        return results


def _compile_errors(run: CommandRun) -> list[TestResult]:
    errors = re.finditer(_COMPILE_ERROR, run.output)
    return [TestResult(error[2], "", run.first_file(error[2]), FAILED, error[0]) for error in errors]


def _results(run: CommandRun, binary: re.Match[str], output: str) -> Iterator[TestResult]:
    messages = dict(re.findall(_MESSAGE, output))
    examples: list[str] = []
    for test, verdict, reason in re.findall(_TEST, output):
        message = messages.get(test, reason)
        if binary["crate"]:
            # The line number in an example's name changes with any edit above it.
            example = re.sub(r" ?\(line \d+\)", "", test)
            examples.append(example)
            file, _, item = example.partition(" -")
            test_id = f"{binary['crate']} {example} #{examples.count(example)}"
            name, path = item.strip() or file, run.first_file(file)
        else:
            *modules, name = test.split("::")
            test_id = f"{binary['name']} {binary['source']}::{test}"
            path = _file_of(run, binary["source"], modules)
        yield TestResult(test_id, name.rpartition("::")[2], path, _OUTCOMES[verdict], message)


def _file_of(run: CommandRun, source: str, modules: list[str]) -> str:
    """Gives the file of the innermost module that has one."""
    candidates = []
    for depth in range(len(modules), 0, -1):
        stem = os.path.join(os.path.dirname(source), *modules[:depth])
        candidates += [f"{stem}.rs", f"{stem}/mod.rs"]
    return run.first_file(*candidates, source)
