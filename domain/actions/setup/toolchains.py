"""Finds a project's own test and lint commands, by reading its files."""

import json
import re
import shutil
from collections.abc import Callable, Collection
from typing import NamedTuple

from gatedeck.domain.system.storage import Storage


class Toolchain(NamedTuple):
    """`configuration` can weaken the commands; `litter` is what running them leaves behind."""

    name: str
    commands: dict[str, str]
    configuration: list[str]
    litter: list[str]


class _Project(NamedTuple):
    storage: Storage
    files: Collection[str]

    def present(self, *names: str) -> list[str]:
        return [name for name in names if name in self.files]

    def text(self, *names: str) -> str:
        return "\n".join(self.storage.read(name).decode("utf-8-sig", "replace") for name in self.present(*names))


def _make(project: _Project) -> Toolchain:
    makefiles = project.present("GNUmakefile", "makefile", "Makefile")
    rules = re.findall(r"(?m)^([\w -]++):(?!=)", project.text(*makefiles))
    targets = {target for rule in rules for target in rule.split()}
    choices = {"tests": ("test", "tests", "check"), "lint": ("lint",)}
    found = {role: next((name for name in names if name in targets), None) for role, names in choices.items()}
    return Toolchain("make", {role: f"make {target}" for role, target in found.items() if target}, makefiles, [])


def _python(project: _Project) -> Toolchain | None:
    tests = [path for path in project.files if re.search(r"(^|/)(test_[^/]*|[^/]*_test)\.py$", path)]
    configuration = project.present(
        "pyproject.toml", "setup.cfg", "tox.ini", "ruff.toml", ".ruff.toml", ".flake8", "mypy.ini"
    )
    if not tests and not configuration:
        return None
    settings = project.text(*configuration, "requirements.txt", "requirements-dev.txt")
    runner = "uv run " if project.present("uv.lock") else "poetry run " if project.present("poetry.lock") else ""
    python = runner + ("python" if runner or shutil.which("python") else "python3")
    commands = {}
    if "pytest" in settings or project.present("pytest.ini", "conftest.py", "tests/conftest.py"):
        commands["tests"] = f"{python} -m pytest"
    elif tests and all("unittest" in project.text(path) for path in tests[:20]):
        folder = next((name for name in ("tests", "test") if tests[0].startswith(f"{name}/")), None)
        commands["tests"] = f"{python} -m unittest discover" + (f" -s {folder}" if folder else "")
    elif tests:
        commands["tests"] = f"{python} -m pytest"
    if "[tool.ruff" in settings or project.present("ruff.toml", ".ruff.toml"):
        commands["lint"] = f"{runner}ruff check ."
    elif "[flake8]" in settings:
        commands["lint"] = f"{runner}flake8"
    if re.search(r"\[(tool\.)?mypy\]", settings):
        commands["types"] = f"{runner}mypy ."
    # These two take effect as soon as somebody creates them.
    return Toolchain("python", commands, [*configuration, "pytest.ini", "conftest.py"], ["__pycache__/", ".coverage"])


def _node(project: _Project) -> Toolchain | None:
    try:
        scripts = dict(json.loads(project.text("package.json")).get("scripts", {}))
    except (ValueError, TypeError, AttributeError):
        return None
    locks = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
    manager = next((locks[name] for name in project.present(*locks)), "npm")
    commands = {
        role: "npm test" if (manager, script) == ("npm", "test") else f"{manager} run {script}"
        for role, script in (("tests", "test"), ("lint", "lint"), ("types", "typecheck"))
        if script in scripts and "no test specified" not in str(scripts[script])
    }
    tools = r"((jest|vitest|playwright|eslint)\.config\.\w+|\.(eslintrc|mocharc)(\.\w+)?|tsconfig\.json)"
    configuration = ["package.json", *sorted(path for path in project.files if re.fullmatch(tools, path))]
    return Toolchain("node", commands, configuration, ["node_modules/", "/coverage/"])


def _rust(project: _Project) -> Toolchain | None:
    if not project.present("Cargo.toml"):
        return None
    commands = {"tests": "cargo test --workspace", "lint": "cargo clippy --workspace --all-targets -- -D warnings"}
    configuration = project.present("Cargo.toml", "clippy.toml", ".clippy.toml", ".cargo/config.toml")
    return Toolchain(
        "rust", commands, configuration, ["/target/"] + ([] if project.present("Cargo.lock") else ["Cargo.lock"])
    )


def _go(project: _Project) -> Toolchain | None:
    if not project.present("go.mod"):
        return None
    linter = project.present(".golangci.yml", ".golangci.yaml")
    commands = {"tests": "go test ./...", "lint": "golangci-lint run" if linter else "go vet ./..."}
    return Toolchain("go", commands, ["go.mod", *linter], [])


_DETECTORS: tuple[Callable[[_Project], Toolchain | None], ...] = (_python, _node, _rust, _go)


def detect(storage: Storage, files: Collection[str]) -> list[Toolchain]:
    """A Makefile's target speaks for the whole project, so it replaces the other toolchains' commands."""
    project = _Project(storage, files)
    make = _make(project)
    found = [
        chain._replace(commands={role: run for role, run in chain.commands.items() if role not in make.commands})
        for detector in _DETECTORS
        if (chain := detector(project))
    ]
    return [make, *found] if make.commands else found
