"""The rules of docs/code.md that import-linter cannot check, and its promise that one object extends gatedeck."""

import ast
import re
import shutil
import subprocess
import sys
import types
from collections import Counter
from pathlib import Path

import pytest
from gatedeck.domain import api
from gatedeck.domain.gates import registry as kinds
from gatedeck.domain.gates.kind import GateKind
from gatedeck.domain.model.board import AGENT, FAILED, PASSED, GateStatus
from gatedeck.domain.model.definitions import Definitions, Gate, Mission
from gatedeck.domain.model.metadata import OwnedPaths
from gatedeck.domain.model.next_step import NextStep
from gatedeck.domain.sources.common.build import assemble, make_gate
from gatedeck.domain.sources.format import Format, Source
from gatedeck.domain.sources.registry import FORMATS

from docs import PROJECT

FOLDERS = ("app", "domain", "widgets")
SOURCE = [path for folder in FOLDERS for path in sorted((PROJECT / folder).rglob("*.py"))]
OTHER_TOOLS_FILES = (
    r"(?i)musts\.ya?ml|\.musts|\.missionforge|openspec/|superflow\.|changes/|(proposal|tasks|design)\.md"
    r"|mission-history|CURRENT_STATE\.md|\.mission/(architecture|interfaces|traceability|reconstruction|evals)"
)


def nodes_outside(folder):
    for path in SOURCE:
        if not path.is_relative_to(PROJECT / folder):
            yield from ((f"{path.relative_to(PROJECT)}:{getattr(node, 'lineno', 0)}", node) for node in code_of(path))


def code_of(path):
    """Every node but the docstrings."""
    nodes = list(ast.walk(ast.parse(path.read_text())))
    docstrings = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
    return [node for node in nodes if id(node) not in docstrings]


def test_no_folder_has_more_than_25_modules():
    sizes = Counter(path.parent for path in SOURCE)
    assert [folder for folder, size in sizes.items() if size > 25] == []


def test_only_the_kinds_branch_on_a_gates_kind():
    found = []
    for place, node in nodes_outside("domain/gates"):
        if isinstance(node, ast.Compare | ast.Subscript | ast.Match):
            is_gates_kind = re.search(r"gate\.kind\b(?!\})", ast.unparse(node))
            names_a_kind = any(isinstance(part, ast.Constant) and part.value in kinds.KINDS for part in ast.walk(node))
            if is_gates_kind or (names_a_kind and re.search(r"(?<!ref)(?<!source)\.kind\b", ast.unparse(node))):
                found.append(place)
    assert found == []


def test_only_the_formats_name_another_tools_files():
    texts = ((place, node.value) for place, node in nodes_outside("domain/sources") if isinstance(node, ast.Constant))
    assert [place for place, text in texts if re.search(OTHER_TOOLS_FILES, str(text))] == []


def test_every_name_of_the_api_can_be_imported():
    assert [name for name in api.__all__ if getattr(api, name) is None] == []
    assert not hasattr(api, "nothing_of_the_kind")


@pytest.mark.parametrize(
    ("file", "line"),
    [
        ("domain/model/board.py", "def planted():\n    import gatedeck.domain.git.client"),
        ("domain/text.py", "import rich"),
        ("domain/loose.py", ""),
        ("widgets/view.py", "import gatedeck.domain.workspace"),
        ("app/cli/command.py", "import gatedeck.domain.ledger.reader"),
        ("domain/gates/kind.py", "import gatedeck.domain.gates.command"),
    ],
)
def test_a_planted_import_breaks_a_contract(tmp_path, file, line):
    linter = Path(sys.executable).with_name("lint-imports")
    if not linter.exists():
        pytest.skip("import-linter is not installed")
    for folder in FOLDERS:
        shutil.copytree(PROJECT / folder, tmp_path / "gatedeck" / folder, ignore=shutil.ignore_patterns("__pycache__"))
    with (tmp_path / "gatedeck" / file).open("a") as planted:
        planted.write(f"{line}\n")
    command = [linter, "--no-cache", "--config", PROJECT / "pyproject.toml"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 1
    assert "BROKEN" in result.stdout


class ShortKind(GateKind):
    name = "short"

    def judge(self, gate: Gate, context):
        if len(context.checkout.storage.read(gate.spec["file"])) < 10:
            return GateStatus(gate, PASSED, "it is short")
        return GateStatus(gate, FAILED, "it is long", AGENT, NextStep("why", gate.id), bindings=("long",))


class ListFormat(Format):
    name = "list"
    root_markers = ("short.list",)

    def discover(self, reader, cache, checkout):
        if reader.has("short.list"):
            yield Source("short.list", "short.list")

    def compile(self, reader, start):
        files = [line for line in reader.content(start).decode().splitlines() if not line.startswith("#")]
        gates = [make_gate("L", file, "short", {"file": file}, (start, None)) for file in files]
        gates.append(make_gate("L", "unit", "command", {"run": "true"}, (start, None)))
        return Definitions((assemble(Mission("L", "List", "Keep them short.", start, gates=tuple(gates)), []),))

    def owned_paths(self, reader, cache):
        return OwnedPaths(files=("short.list",))


@pytest.fixture
def extended(monkeypatch):
    monkeypatch.setitem(sys.modules, "short_kind", types.SimpleNamespace(KIND=ShortKind()))
    monkeypatch.setitem(kinds.KINDS, "short", "short_kind")
    FORMATS.append(ListFormat())
    yield
    FORMATS.pop()


def test_a_new_kind_and_a_new_format_each_need_only_an_object_and_its_entry(repo, extended):
    repo.write("short.list", "a\n").write("a", "far too long").commit()
    assert repo("run").code == 1
    assert "it is long" in repo.ok("why", "L/a").out
    assert repo.problems("error") == []
    repo.ok("accept-risk", "L/a", "--reason", "For now", "--confirm")
    repo.write("a", "short").ok("run")
    repo.write("short.list", "# A comment\na\n").ok("check")
