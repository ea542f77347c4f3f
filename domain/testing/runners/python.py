"""pytest and unittest, which report through a `sitecustomize` module on PYTHONPATH."""

import os
import re
import shlex
from collections.abc import Mapping

from gatedeck.domain.testing.results import TestResult
from gatedeck.domain.testing.runner import INJECTED, CommandRun, Runner
from gatedeck.domain.testing.runners.json_reports import read_json_reports
from gatedeck.domain.testing.wrappers import path_with_wrapper

_STARTUP = os.path.join(INJECTED, "python")
_LAUNCHERS = ("pytest", "python", "python3", "coverage", "uv", "poetry")
_ADD_STARTUP = f"export PYTHONPATH={shlex.quote(_STARTUP)}" + '"${PYTHONPATH:+:$PYTHONPATH}"'


class Python(Runner):
    def prepare(self, run: CommandRun, environment: Mapping[str, str]) -> dict[str, str]:
        variables = {}
        inherited = environment.get("PYTHONPATH")
        if inherited:
            variables["PYTHONPATH"] = f"{_STARTUP}{os.pathsep}{inherited}"
        elif not re.search(r"\$[({]?PYTHONPATH", run.scripts):
            # While it is unset, `src:$PYTHONPATH` makes the current folder importable, and commands rely on that.
            variables["PYTHONPATH"] = _STARTUP
        if "PYTHONPATH" in run.scripts:
            # The command replaces the variable, so the folder is added afterwards.
            path = environment.get("PATH", os.defpath)
            for program in _LAUNCHERS:
                path = path_with_wrapper(path, run.root, program, _ADD_STARTUP)
            variables["PATH"] = path
        return variables

    def read(self, run: CommandRun) -> list[TestResult] | None:
        return read_json_reports(run, ".python.json")
