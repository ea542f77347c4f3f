"""Makes pytest and unittest report each test's result, from Python 3.6 on.

Gatedeck puts this folder on PYTHONPATH, so the project's own Python runs this at its start, even Python 2.
No option or variable names a plugin, since that would break a run in which PYTHONPATH is replaced.
None of this may count in the project's coverage.
"""

if __name__ == "sitecustomize":  # pragma: no cover
    import os
    import sys

    _folder = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [path for path in sys.path if os.path.abspath(path) != _folder]
    if "GATEDECK_TEST_REPORTS" in os.environ and sys.hexversion >= 0x03060000:
        _finder = type(sys)("gatedeck_finder")
        _finder.__file__ = os.path.join(_folder, "finder.py")
        with open(_finder.__file__, "rb") as _file:
            exec(compile(_file.read(), "<gatedeck>", "exec"), vars(_finder))
        sys.meta_path.insert(0, _finder.PatchingFinder())

    # The project or the system can have a `sitecustomize` of its own, which this one hides.
    _this_module = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if __name__ not in str(error):
            raise
    finally:
        sys.modules.setdefault(__name__, _this_module)
