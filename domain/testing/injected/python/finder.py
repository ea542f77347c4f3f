"""Patches a test runner's module when the project imports it."""

import os
import sys

_FOLDER = os.path.dirname(os.path.abspath(__file__))
# For each module that is patched: the file with its `patch` function.
_PATCHES = {"_pytest.config": "patch_pytest", "unittest.runner": "patch_unittest", "tox.execute.request": "patch_tox"}

# Importing `typing` would slow every start.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _load(name: str) -> "Any":
    """Loads a file of this folder, which is no longer on the project's import path."""
    module = type(sys)("gatedeck_" + name)
    module.__file__ = os.path.join(_FOLDER, name + ".py")
    with open(module.__file__, "rb") as file:
        # Code without a real file name stays out of the project's coverage.
        exec(compile(file.read(), "<gatedeck>", "exec"), vars(module))
    return module


class PatchingFinder:
    def __init__(self) -> None:
        self._waiting = dict(_PATCHES)

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        patch_file = self._waiting.pop(name, None)
        if patch_file is None:
            return None
        from importlib.machinery import SourceFileLoader
        from importlib.util import find_spec

        spec: Any = find_spec(name)
        if spec is None or not isinstance(spec.loader, SourceFileLoader):
            return spec
        execute = spec.loader.exec_module

        def execute_and_patch(module: "Any") -> None:
            from contextlib import suppress

            execute(module)
            # A version that cannot be patched gives no results, and runs as ever.
            with suppress(Exception):
                _load(patch_file).patch(module, _load("report").Report)

        spec.loader.exec_module = execute_and_patch  # type: ignore[method-assign]
        return spec
