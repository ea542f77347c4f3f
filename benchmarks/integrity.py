"""Times `complete` with the integrity gate, beside the bare check, on a suite of ten seconds."""

import itertools
import json
import sys
from pathlib import Path

import workspaces
from timing import medians, process, row, settle
from workspaces import GATEDECK, shell

_MODULES = 20
_CHECK = f"{sys.executable} -m unittest discover -s tests -t ."
_TEST = """
    def test_{name}(self):
        time.sleep({seconds})
        self.assertEqual(part.{name}(), {value})
"""


def _write_part(root: Path, number: int, functions: dict[str, int]) -> None:
    code = "".join(f"def {name}():\n    return {value}\n\n\n" for name, value in functions.items())
    workspaces.write(root / f"shop/part{number}.py", code)
    head = f"import time\nimport unittest\n\nfrom shop import part{number} as part\n\n\nclass Part(unittest.TestCase):"
    seconds = 10 / _MODULES / len(functions)
    tests = (_TEST.format(name=name, value=value, seconds=seconds) for name, value in functions.items())
    workspaces.write(root / f"tests/test_part{number}.py", head + "".join(tests))


def integrity(scratch: Path) -> None:
    root, numbers = scratch / "suite", itertools.count()
    workspaces.packages(root, 10, 1000)
    for number in range(_MODULES):
        _write_part(root, number, {"first": 1})
    workspaces.write(root / "tests/__init__.py", "")
    workspaces.write(root / ".gitignore", "__pycache__\n")
    workspaces.write(root / "gatedeck.yaml", json.dumps({"project": {"checks": {"tests": _CHECK}}}))
    shell(workspaces.commit(root), "git", "switch", "-qc", "work")
    settle(root)

    def change_code() -> None:
        shell(root, "git", "restore", ".")
        workspaces.write(root / "pkg0/part0/file0.py", f"VALUE = -{next(numbers)}\n")

    def change_code_and_a_test_file() -> None:
        change_code()
        _write_part(root, 0, {"first": 1, "second": 2})

    no_test, one_file, bare = medians(
        process(root, GATEDECK, "complete", before=change_code),
        process(root, GATEDECK, "complete", before=change_code_and_a_test_file),
        process(root, "sh", "-c", _CHECK),
        turns=3,
    )
    row("`complete`, no test changed", no_test, bare, "the bare check")
    row(f"`complete`, one of {_MODULES} test files changed", one_file, bare, "the bare check")
