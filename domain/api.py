"""The Python API, and all that the front ends call. `api.pyi` lists its names, and `docs/api.md` describes them.

A name is imported when it is first used, so that a command loads only the code that it runs.
"""

import os


def _read_stub() -> dict[str, str]:
    """Gives the module of each name, from lines of the form `from MODULE import NAME as NAME`."""
    with open(os.path.join(os.path.dirname(__file__), "api.pyi"), encoding="utf-8") as stub:
        imports = [line.split() for line in stub if line.startswith("from ")]
    return {words[3]: words[1] for words in imports}


_MODULES = _read_stub()
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = getattr(__import__(_MODULES[name], fromlist=[name]), name)
    globals()[name] = value
    return value


def __dir__() -> list[str]:
    return __all__
