"""A task with a usual name says how the project is checked."""

import pytest

NOXFILE = """
    import nox

    @nox.session(python=["3.11", "3.12"])
    def tests(session):
        session.run("pytest", *session.posargs)

    @nox.session(name="typing")
    def check_types(session):
        session.run("mypy", "src")
"""
TOX_TOML = """
    [tool.tox.env_run_base]
    commands = [["pytest", {replace = "posargs", default = ["tests"]}]]
    [tool.tox.env.typing]
    commands = [["mypy"]]
"""
HATCH = """
    [envs.default.scripts]
    test = "pytest {args:tests}"
    [envs.types.scripts]
    check = "mypy {args:src}"
"""


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"Makefile": "X := 1\n.PHONY: test\ntest lint: ; @true\n"}, {"tests": "make test", "lint": "make lint"}),
        ({"Makefile": "include go.mk\n", "go.mk": "GO ?= go\ncheck:\n\t$(GO) test ./...\n"}, {"tests": "make check"}),
        ({"justfile": "test *args:\n  cargo test {{args}}\nlint path:\n  cargo clippy\n"}, {"tests": "just test"}),
        ({"mise.toml": '[tasks.test]\nrun = "cargo test --all-features"'}, {"tests": "mise run test"}),
        ({"mise-tasks/lint": "#!/bin/sh\ncargo clippy\n"}, {"lint": "mise run lint"}),
        ({"Taskfile.yml": "tasks:\n  test:\n    cmds: ['go test {{.CLI_ARGS}}']\n"}, {"tests": "task test"}),
        ({"tox.ini": "[testenv]\ncommands = pytest {posargs}\n"}, {"tests": "tox -e py"}),
        ({"pyproject.toml": TOX_TOML}, {"tests": "tox -e py", "types": "tox -e typing"}),
        ({"noxfile.py": NOXFILE}, {"tests": "nox -s tests", "types": "nox -s typing"}),
        ({"hatch.toml": HATCH}, {"tests": "hatch run test", "types": "hatch run types:check"}),
        ({"pyproject.toml": '[tool.pdm.scripts]\ntest = "pytest"', "pdm.lock": ""}, {"tests": "pdm run test"}),
        ({"pyproject.toml": '[tool.poe.tasks]\ntest = "pytest"', "poetry.lock": ""}, {"tests": "poetry run poe test"}),
        ({"scripts/test": "#!/bin/sh\ngo test ./...\n"}, {"tests": "bash scripts/test"}),
    ],
)
def test_each_runner(commands, files, expected):
    assert commands(files) == expected


def test_a_task_replaces_the_default_for_its_own_language_only(commands):
    files = {"go.mod": "", "package.json": {"scripts": {"test": "jest"}}, "Makefile": "test:\n\tgo test -race ./...\n"}
    assert commands(files) == {"go-tests": "make test", "node-tests": "npm test", "lint": "go vet ./..."}


def test_a_linter_that_the_test_script_runs_is_not_drafted_twice(commands):
    scripts = {"pretest": "npm run lint", "test": "ava", "lint": "xo"}
    assert commands({"package.json": {"scripts": scripts}}) == {"tests": "npm test"}


def test_tasks_that_call_each_other_end(commands):
    assert commands({"Makefile": "test: other\n\tgo test\nother: test\n"}) == {"tests": "make test"}


def test_the_placeholder_of_npm_is_no_check(commands):
    assert commands({"package.json": {"scripts": {"test": 'echo "Error: no test specified" && exit 1'}}}) == {}


def test_nothing_from_the_repository_runs(draft, tmp_path):
    marker = tmp_path / "ran"
    draft({"noxfile.py": f"open({str(marker)!r}, 'w')", "Makefile": f"X := $(shell touch {marker})\ntest:\n\t$(X)\n"})
    assert not marker.exists()


@pytest.mark.parametrize("recipe", ["tox", "tox -e py39"])
def test_a_target_that_needs_other_interpreters(commands, recipe):
    files = {"Makefile": f"test:\n\t{recipe}\n", "tox.ini": "[testenv]\ncommands = pytest\n"}
    assert commands(files) == {"tests": "tox -e py"}


def test_setup_creates_the_environment_that_a_target_names(draft):
    detected = draft({"Makefile": "test:\n\tvenv/bin/pytest\n", "requirements.txt": "pytest"})
    assert detected.setup == "python3 -m venv venv && venv/bin/python -m pip install -r requirements.txt"
