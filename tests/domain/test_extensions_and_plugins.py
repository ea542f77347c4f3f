import os
import subprocess

import pytest
from repo import GATEDECK, is_alive, wait_until

from docs import examples

PROGRAM = ".musts/extensions/notes/notes.py"
NOTE = "api/Cart.py now rounds down"
EXAMPLES = examples("docs/extensions.md")


@pytest.fixture
def notes(repo):
    for path in ("MUSTS.yml", *(path for path in EXAMPLES if path.startswith(".musts"))):
        repo.write(path, EXAMPLES[path])
    (repo / PROGRAM).chmod(0o755)
    return repo.files("api/Cart.py").commit()


def test_the_worked_example(notes):
    assert notes.gate("release")["waiting_on"] == "command"
    assert "name: api/Cart.py" in notes("run", "release").err
    assert "name: api/Cart.py" in notes("why", "release").out
    assert (notes.state("release"), notes.gate("release")["waiting_on"]) == ("pending", "agent")
    refusal = notes("evidence", "notes-release", "--text", "Changed")
    assert refusal.code == 1
    assert "name api/Cart.py; say more" in refusal.err
    notes.ok("evidence", "release", "--text", NOTE)
    notes.ok("run", "--force")
    assert notes.commit().clone().state("release") == "passed"
    assert notes.write("api/Cart.py", "2").state("release") == "stale"


def test_evidence_needs_no_run_first_and_is_bound_to_the_program(notes):
    notes.ok("evidence", "release", "--text", NOTE)
    assert notes.replace(PROGRAM, "not missing", "True").state("release") == "stale"


def test_looking_starts_no_extension(notes):
    notes.write(PROGRAM, "#!/bin/sh\ntouch started\n")
    for words in (["status"], ["check"], ["validate"], ["why", "release"], ["report"], ["next"], ["history"]):
        notes(*words)
    assert not (notes / "started").exists()


def test_settings_are_typed_and_held_to_the_schema(notes):
    assert "'3' is not of type 'integer'" in notes.replace("MUSTS.yml", "words: 3", 'words: "3"').problems("error")[0]


@pytest.mark.parametrize(
    ("path", "old", "new", "said"),
    [
        ("extension.yml", 'resolve"', 'resolve | cat"', "without a shell"),
        ("extension.yml", "with.json", "../../../../outside.json", "outside the workspace"),
        ("with.json", '"object"', "5", "is unusable"),
        ("with.json", '"type": "object"', '"$ref": "other.json"', "is unusable"),
    ],
)
def test_a_bad_descriptor_is_an_error(notes, path, old, new, said):
    assert any(said in error for error in notes.replace(f".musts/extensions/notes/{path}", old, new).problems("error"))


TASK = '{"id": "t", "extension": "e", "title": "t", "satisfies": ["root/release", "root/other"]}'


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("echo it broke >&2; exit 3", "exited 3"),
        ("sleep 60 & echo $! > ../child; wait", "timed out"),
        ("yes", "over the limit"),
        ("echo '{\"protocol_version\": 1}{}'", "not one JSON document"),
        ("echo '{\"protocol_version\": 2}'", "not one JSON document"),
        ('echo \'{"protocol_version": 1, "tasks": []}\'', "gave no task"),
        (f'echo \'{{"protocol_version": 1, "tasks": [{TASK}]}}\'', "not asked about"),
    ],
)
def test_a_misbehaving_extension_fails_its_own_gate_alone(notes, monkeypatch, tmp_path, script, said):
    monkeypatch.setenv("MUSTS_EXTENSION_TIMEOUT_SECS", "0.5" if "sleep" in script else "30")
    notes.write(PROGRAM, f"#!/bin/sh\n{script}\n").replace(
        "MUSTS.yml", "checks:", "checks:\n  other: {uses: command, with: {run: ls}}"
    )
    assert notes("run").code == notes("evidence", "release", "--text", NOTE).code == 1
    assert (notes.state("other"), notes.state("release")) == ("passed", "failed")
    assert said in notes.gate("release")["reason"]
    assert not any("it broke" in path.read_text() for path in notes.records())
    if "sleep" in script:
        wait_until(lambda: not is_alive((tmp_path / "child").read_text()))


@pytest.mark.parametrize(("claim", "state"), [('["root/release", "root/other"]', "failed"), ("[]", "pending")])
def test_the_reply_decides_what_is_satisfied(notes, claim, state):
    notes.replace(PROGRAM, 'request["task"]["satisfies"]', claim)
    assert (notes("evidence", "release", "--text", NOTE).code, notes.state("release")) == (1, state)


def test_files_that_move_under_the_extension_void_its_verdict(notes):
    notes.replace(PROGRAM, "else:\n", 'else:\n    open("api/Cart.py", "a").write("more")\n')
    assert "changed while" in notes("evidence", "release", "--text", NOTE).err
    assert notes.records() == []


PLUGIN = """
def read_todo(content):
    return {"id": "TODO", "title": "t", "goal": "g", "done_when": content.decode().splitlines()}
def audit(workspace):
    return [("warning", "a.py", 1, f"audited {len(workspace.board().gates)} gates")]
def count(workspace, words):
    print(len(workspace.board().unmet), *words)
    return 3
def ids(board):
    return ",".join(status.id for status in board.gates)
def crash(*arguments):
    raise KeyError("oops")
"""
ENTRY_POINTS = """
[gatedeck.gates]
no-todo = house_rules:no_todo
broken = house_rules:crash
[gatedeck.sources]
TODO.txt = house_rules:read_todo
[gatedeck.validators]
audit = house_rules:audit
[gatedeck.commands]
count = house_rules:count
[gatedeck.reports]
ids = house_rules:ids
"""


@pytest.fixture
def plugged(repo, tmp_path):
    site = tmp_path / "site"
    (site / "house_rules-1.dist-info").mkdir(parents=True)
    (site / "house_rules-1.dist-info/METADATA").write_text("Metadata-Version: 2.1\nName: house-rules\nVersion: 1\n")
    (site / "house_rules-1.dist-info/entry_points.txt").write_text(ENTRY_POINTS)
    (site / "house_rules.py").write_text(EXAMPLES["house_rules.py"] + PLUGIN)

    def run(*words, **more):
        environment = os.environ | {"PYTHONPATH": str(site), **more}
        return subprocess.run([GATEDECK, *words], cwd=repo.root, env=environment, capture_output=True, text=True)

    return run


def test_each_kind_of_plugin(repo, plugged):
    repo.write("src/a.py", "FIXME").write("TODO.txt", "src/a.py exists\n")
    repo.mission("gates: {tidy: {uses: no-todo, with: {word: FIXME}, paths: [src/**]}, odd: {uses: broken}}")
    assert "unknown capability 'no-todo'" in repo("check").out
    result = plugged("check")
    assert result.returncode == 1
    assert "M/tidy: left in src/a.py" in result.stdout
    assert "KeyError('oops')" in result.stdout
    assert plugged("report", "--format", "ids").stdout == "M/tidy,M/odd,TODO/src-a-py-exists"
    assert "audited 3 gates" in plugged("validate").stdout
    repo.write("src/a.py", "mended")
    counted = plugged("count", "--mine")
    assert (counted.returncode, counted.stdout) == (3, "1 --mine\n")


def test_a_workspace_that_uses_no_plugin_does_not_even_look_for_one(repo, plugged):
    repo.files("a").mission("gates: {t: ls}")
    plugged("check")
    imports = plugged("check", PYTHONPROFILEIMPORTTIME="1").stderr
    assert "gatedeck.domain" in imports
    assert "house_rules" not in imports
    assert "importlib.metadata" not in imports
