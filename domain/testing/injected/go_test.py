"""Runs `go test` with `-json`, keeps the events as a report, and prints what it would print without that flag."""

import json
import os
import re
import subprocess
import sys
import time
from collections import defaultdict
from typing import Any

# With these, the command is not meant to run the tests, or `-json` cannot come first.
_LEFT_ALONE = r"(?m)^--?(test\.)?((c|n|h|help|list|bench|fuzz|C|json=false)(=|$)|run[=\n]\^\$$)"


def _write(text: str) -> None:
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.buffer.flush()


class _Printer:
    """Without `-v`, Go prints a package's output at its end, and only for the tests that failed."""

    def __init__(self, is_verbose: bool) -> None:
        self._is_verbose = is_verbose
        self._held: dict[str, list[tuple[str, str]]] = defaultdict(list)
        self._hidden: set[tuple[str, str]] = set()

    def show(self, event: dict[str, Any]) -> None:
        action, package, test = event["Action"], event.get("Package", ""), event.get("Test", "")
        output = event.get("Output", "")
        if action == "build-output":
            sys.stderr.write(output)
        elif self._is_verbose:
            _write(output)
        elif output and not output.startswith("=== "):
            self._held[package].append((test, output))
        elif test and action in ("pass", "skip"):
            self._hidden.add((package, test))
        elif test and action == "fail":
            self._hidden.discard((package, test))
        elif not test and action in ("pass", "skip"):
            _write("".join(text for _, text in self._held.pop(package, [])[-1:]))
        elif not test and action == "fail":
            self._release(package)

    def _release(self, package: str) -> None:
        _write("".join(text for test, text in self._held.pop(package, []) if (package, test) not in self._hidden))

    def finish(self) -> None:
        for package in list(self._held):
            self._release(package)


def main(arguments: list[str]) -> int:
    reports = os.environ.pop("GATEDECK_TEST_REPORTS")
    flags = "\n".join([*arguments, *os.environ.get("GOFLAGS", "").split()])
    if re.search(_LEFT_ALONE, flags):
        os.execvp("go", ["go", "test", *arguments])
    wants_json = re.search(r"(?m)^--?json(=true)?$", flags)
    printer = _Printer(is_verbose=bool(re.search(r"(?m)^--?(test\.)?v(=true)?$", flags)))
    process = subprocess.Popen(["go", "test", "-json", *arguments], stdout=subprocess.PIPE, close_fds=False)
    with open(f"{reports}/{time.time_ns()}-{os.getpid()}.go.jsonl", "wb") as report:
        report.write(json.dumps({"Folder": os.getcwd()}).encode() + b"\n")
        for line in process.stdout or ():
            is_event = line.startswith(b"{") and b'"Action":' in line
            if is_event:
                report.write(line)
            if is_event and not wants_json:
                printer.show(json.loads(line.decode(errors="replace")))
            else:
                _write(line.decode(errors="replace"))
    printer.finish()
    code = process.wait()
    # A shell reports a signal as 128 and its number.
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    sys.exit(main(sys.argv[2:]))
