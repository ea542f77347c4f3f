import json
import os
import shutil
import sys

import pytest
import yaml

PROJECTS = {
    "pytest": (
        {"pyproject.toml": "[tool.pytest.ini_options]\n", "tests/test_a.py": "def test_a(): assert 1\n"},
        "pyproject.toml",
        "python",
    ),
    "unittest": (
        {"tests/test_a.py": "import unittest\nclass T(unittest.TestCase):\n  def test(self): pass\n"},
        "conftest.py",
        "python",
    ),
    "make": ({"Makefile": "X := 1\n.PHONY: test\ntest lint: ; @true\n"}, "Makefile", "make"),
    "node": (
        {"package.json": json.dumps({"scripts": {"test": "node -e 0", "lint": "node -e 0"}})},
        "package.json",
        "npm",
    ),
    "rust": (
        {"Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n', "src/lib.rs": ""},
        "Cargo.toml",
        "cargo-clippy",
    ),
    "go": ({"go.mod": "module a\n\ngo 1.16\n", "a.go": "package a\n"}, "go.mod", "go"),
}


def drafted(repo, files, *words):
    for path, text in files.items():
        repo.write(path, text)
    repo.commit().ok("init", *words)
    return yaml.safe_load((repo / "mission.yaml").read_text())["mission"]


@pytest.mark.parametrize("kind", PROJECTS)
def test_the_draft_works_unedited(repo, kind, monkeypatch):
    files, configuration, program = PROJECTS[kind]
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"])
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    mission = drafted(repo, files)
    assert configuration in mission["protected_paths"]
    assert "tests" in mission["gates"]
    repo.ok("validate", "--strict")
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    repo.ok("start")
    repo.ok("complete")


def test_a_makefile_speaks_for_the_project_and_two_toolchains_get_a_gate_each(repo):
    files = PROJECTS["node"][0] | PROJECTS["go"][0] | {"Makefile": "lint: ; true\n", "pnpm-lock.yaml": ""}
    commands = {name: gate["run"] for name, gate in drafted(repo, files)["gates"].items()}
    assert commands == {"lint": "make lint", "node-tests": "pnpm run test", "go-tests": "go test ./..."}


def test_with_no_command_a_human_judges(repo):
    goal = 'Say: "no" # really\nand more'
    placeholder = {"package.json": '{"scripts": {"test": "echo \\"Error: no test specified\\" && exit 1"}}'}
    assert drafted(repo, placeholder, goal)["goal"] == goal
    assert [gate["waiting_on"] for gate in repo.gates().values()] == ["human"]


def test_it_overwrites_nothing(repo):
    assert repo.write("mission.yaml", "mine")("init").code == 1
    assert (repo / "mission.yaml").read_text() == "mine"


def test_a_second_mission_inherits_nothing(repo):
    drafted(repo, {"a": "1"}, "Add coupons")
    repo.ok("evidence", "the-goal-is-met", "--text", "They work")
    (repo / "mission.yaml").unlink()
    assert (drafted(repo, {}, "Rewrite billing")["id"], repo("check").code) == ("WORK-2", 1)
