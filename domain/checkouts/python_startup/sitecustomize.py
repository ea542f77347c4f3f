"""Makes a check's Python import this checkout's code, where its environment was installed from another checkout.

Gatedeck puts this folder on PYTHONPATH, so the project's own Python runs this at its start, whatever its version.
"""

import os
import sys


def _in_this_checkout(path: str) -> str:
    own, *others = os.environ["GATEDECK_CHECKOUTS"].split("\n")
    real = os.path.realpath(path) + "/"
    # The environment's own libraries can be in another checkout too.
    environments = (sys.prefix, sys.base_prefix)
    if not os.path.isabs(path) or any(real.startswith(os.path.realpath(folder) + "/") for folder in environments):
        return path
    tops = [top for top in (own, *others) if real.startswith(top + "/")]
    if not tops or "/site-packages/" in real or "/python_startup/" in real:
        return path
    # One worktree can be inside another.
    return os.path.normpath(own + real[len(max(tops, key=len)) :])


def _redirect_imports() -> None:
    sys.path[:] = [_in_this_checkout(path) for path in sys.path]
    for name, module in list(sys.modules.items()):
        # Setuptools can install a finder with a table of paths, in place of a path.
        if name.startswith("__editable__"):
            packages, namespaces = getattr(module, "MAPPING", {}), getattr(module, "NAMESPACES", {})
            for package, path in packages.items():
                packages[package] = _in_this_checkout(path)
            for package, paths in namespaces.items():
                namespaces[package] = [_in_this_checkout(path) for path in paths]


def _run_the_hidden_module() -> None:
    """The project or the system can have a `sitecustomize` of its own, which this one hides."""
    this_module = sys.modules.pop(__name__)
    sys.path[:] = [path for path in sys.path if not path.endswith("/python_startup")]
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
        sys.modules[__name__] = this_module


if __name__ == "sitecustomize" and "GATEDECK_CHECKOUTS" in os.environ:
    _redirect_imports()
    _run_the_hidden_module()
