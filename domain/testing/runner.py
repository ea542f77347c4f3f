"""What gatedeck needs to know of a test runner."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property

from gatedeck.domain.system.logs import without_colours
from gatedeck.domain.testing.results import TestResult

# The code that runs inside the project's own programs. It imports nothing of gatedeck's.
INJECTED = os.path.join(os.path.dirname(__file__), "injected")
# Names the folder for reports. A runner hides it from its tests, so that runners which they start report nothing.
REPORTS_VARIABLE = "GATEDECK_TEST_REPORTS"

_SCRIPT_FILES = {"make": "Makefile", "just": "justfile", **dict.fromkeys(("npm", "pnpm", "yarn"), "package.json")}
_LARGEST_SCRIPT = 256 * 1024


def read_text(path: str, most: int = -1) -> str:
    """Gives "" for anything but a file that can be read."""
    if os.path.isfile(path):
        with suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
            return file.read(most)
    return ""


class CommandRun:
    """One run of a command. It runs in `folder`, and `reports` is a new folder of its own."""

    def __init__(self, command: str, root: str, folder: str, log: str, reports: str) -> None:
        self.command = command
        self.root = os.path.realpath(root)
        self.folder = os.path.realpath(folder)
        self.reports = reports
        self._log = log
        self._log_start = os.path.getsize(log) if os.path.exists(log) else 0
        # By the file system's clock.
        self.began = os.stat(reports).st_mtime_ns

    @cached_property
    def words(self) -> list[str]:
        return re.findall(r"[\w./+-]+", self.command)

    @cached_property
    def scripts(self) -> str:
        """The command, with the text of the scripts that it names."""
        paths = [os.path.join(self.folder, _SCRIPT_FILES.get(word, word)) for word in dict.fromkeys(self.words)]
        return "\n".join([self.command, *(read_text(path, _LARGEST_SCRIPT) for path in paths)])

    @cached_property
    def output(self) -> str:
        """What the command printed. Ask only after it has ended."""
        with suppress(OSError), open(self._log, "rb") as file:
            file.seek(self._log_start)
            return without_colours(file.read().decode(errors="replace"))
        return ""

    def report_files(self, ending: str) -> list[str]:
        # The command may have removed the folder, as `git clean -x` does.
        with suppress(OSError):
            return [f"{self.reports}/{name}" for name in sorted(os.listdir(self.reports)) if name.endswith(ending)]
        return []

    def relative(self, path: str) -> str:
        """Gives a path from the workspace's root. `path` is absolute, or from the command's folder."""
        if not path:
            return ""
        return os.path.relpath(os.path.realpath(os.path.join(self.folder, path)), self.root)

    def first_file(self, *paths: str) -> str:
        """Gives the first of these files that exists, from the workspace's root; empty if none does."""
        return next((self.relative(path) for path in paths if os.path.isfile(os.path.join(self.folder, path))), "")


class Runner:
    def prepare(self, run: CommandRun, environment: Mapping[str, str]) -> dict[str, str]:
        """Gives the variables that make the runner report, should the command start it."""
        return {}

    def read(self, run: CommandRun) -> list[TestResult] | None:
        """Gives None if the runner was not asked to run tests, or if its results are unknown."""
        raise NotImplementedError
