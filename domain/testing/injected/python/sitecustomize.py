"""Makes pytest and unittest report each test's result, once they are imported.

Gatedeck puts this folder on PYTHONPATH, so the project's own Python runs this at its start, from version 3.6 on.
No option or variable names a plugin, since that would break a run in which PYTHONPATH is replaced.
"""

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
    from importlib.machinery import SourceFileLoader

    module = type(sys)("gatedeck_" + name)
    module.__file__ = os.path.join(_FOLDER, name + ".py")
    SourceFileLoader(module.__name__, module.__file__).exec_module(module)
    return module


class _PatchingFinder:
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


def _run_the_hidden_module() -> None:
    """The project or the system can have a `sitecustomize` of its own, which this one hides."""
    this_module = sys.modules.pop(__name__)
    sys.path[:] = [path for path in sys.path if os.path.abspath(path) != _FOLDER]
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this_module)


if __name__ == "sitecustomize":
    if "GATEDECK_TEST_REPORTS" in os.environ:
        sys.meta_path.insert(0, _PatchingFinder())
    _run_the_hidden_module()
