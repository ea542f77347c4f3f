import json
import os
import shutil
import sys

import pytest
import yaml
from repo import at_a_terminal

PROJECTS = {
    "pytest": (
        {"pyproject.toml": "[tool.pytest.ini_options]\n", "tests/test_a.py": "def test_a(): assert 1\n"},
        "python",
    ),
    "unittest": (
        {"tests/test_a.py": "import unittest\nclass T(unittest.TestCase):\n  def test(self): pass\n"},
        "python",
    ),
    "make": ({"Makefile": "X := 1\n.PHONY: test\ntest lint: ; @true\n"}, "make"),
    "node": ({"package.json": json.dumps({"scripts": {"test": "node -e 0", "lint": "node -e 0"}})}, "npm"),
    "rust": (
        {
            "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n',
            "src/lib.rs": "#[test]\nfn t() {}\n",
        },
        "cargo-clippy",
    ),
    "go": (
        {
            "go.mod": "module a\n\ngo 1.16\n",
            "a_test.go": 'package a\n\nimport "testing"\n\nfunc TestA(t *testing.T) {}\n',
        },
        "go",
    ),
}


def drafted(repo, files, *words):
    for path, text in files.items():
        repo.write(path, text)
    repo.commit().ok("init", *words)
    return yaml.safe_load((repo / "gatedeck.yaml").read_text())["project"]


@pytest.mark.parametrize("kind", PROJECTS)
def test_the_draft_works_unedited(repo, kind, monkeypatch):
    files, program = PROJECTS[kind]
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"])
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    project = drafted(repo, files)
    assert "protected_paths" not in project
    assert "tests" in project["checks"]
    assert not (repo / "mission.yaml").exists()
    repo.ok("validate", "--strict")
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    repo.ok("complete")
    repo.ok("check")


def test_a_makefile_speaks_for_the_project_and_two_toolchains_get_a_gate_each(repo):
    files = PROJECTS["node"][0] | PROJECTS["go"][0] | {"Makefile": "lint: ; true\n", "pnpm-lock.yaml": ""}
    commands = {name: gate["run"] for name, gate in drafted(repo, files)["checks"].items()}
    assert commands == {"lint": "make lint", "node-tests": "pnpm test", "go-tests": "go test ./..."}


def test_with_no_command_a_human_judges(repo):
    goal = 'Say: "no" # really\nand more'
    placeholder = {"package.json": '{"scripts": {"test": "echo \\"Error: no test specified\\" && exit 1"}}'}
    assert drafted(repo, placeholder, goal) == {"checks": None}
    assert yaml.safe_load((repo / "mission.yaml").read_text())["mission"]["goal"] == goal
    assert [gate["waiting_on"] for gate in repo.gates().values()] == ["agent", "human"]


def test_it_overwrites_nothing(repo):
    assert repo.write("mission.yaml", "mine")("init", "A goal").code == 2
    assert repo.write("gatedeck.yaml", "mine")("init").code == 1
    assert [(repo / file).read_text() for file in ("mission.yaml", "gatedeck.yaml")] == ["mine", "mine"]


def test_each_goal_gets_a_mission_that_is_not_done_before_any_work(repo):
    repo.write("Makefile", "test: ; @true\n").commit()
    files = [repo.ok("init", goal, "--json").json["file"] for goal in ("First", "Add coupons", "Add coupons")]
    assert files == ["mission.yaml", ".mission/missions/add-coupons.yaml", ".mission/missions/add-coupons-2.yaml"]
    repo.commit().ok("validate", "--strict")
    assert "nothing has changed yet" in repo("complete", "add-coupons").out
    repo.write("coupons.py").ok("complete", "add-coupons")
    assert "nothing has changed yet" in repo("complete", "add-coupons-2").out


def test_what_a_branch_had_changed_before_is_not_the_new_missions_work(repo):
    repo.write("Makefile", "test: ; @true\n").commit().switch("-c", "work").write("older.py").commit()
    repo.ok("init", "Add coupons")
    assert repo("complete").code == 1
    repo.write("coupons.py").ok("complete")


def test_it_runs_the_draft_if_asked_and_says_what_fails(repo):
    repo.write("Makefile", "test: ; @true\nlint: ; @echo too long; false\n").commit()
    code, screen = at_a_terminal(repo, ["init"], ("Run these checks once", "y"), ("next: ", ""))
    assert (code, repo.state("project/tests"), repo.state("project/lint")) == (1, "passed", "failed")
    assert "too long" in screen


def test_the_checks_of_a_closed_mission_go_into_the_project_file(repo):
    repo.files("f").mission("gates: {own: {run: ls f, timeout: 5}}").commit().ok("complete")
    assert drafted(repo, {})["checks"] == {"own": {"run": "ls f", "timeout": 5}}
    assert list(repo.gates()) == ["project/own"]


def test_a_second_mission_inherits_nothing(repo):
    drafted(repo, {"a": "1"}, "Add coupons")
    repo.ok("evidence", "the-goal-is-met", "--text", "They work")
    (repo / "mission.yaml").unlink()
    assert (repo.commit().ok("init", "Rewrite billing", "--json").json["id"], repo("check").code) == ("WORK-2", 1)
