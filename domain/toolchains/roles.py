"""Tells which kind of check a tool performs, or a task's name promises."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gatedeck.domain.toolchains import java
from gatedeck.domain.toolchains.launchers import innermost, program
from gatedeck.domain.toolchains.shell import operands, parse

ROLES = ("tests", "lint", "types", "format")
ANY_LANGUAGE = ""


class Kind(NamedTuple):
    """What a check covers. A project gets at most one check of each kind."""

    language: str
    role: str


# Each entry is a program, with its subcommand if it needs one.
_TOOLS = {
    Kind("python", "tests"): "pytest, unittest, nose2, stestr run, trial, hatch test, django test, django-admin test",
    Kind("python", "lint"): "ruff, ruff check, flake8, pylint, pyflakes, pycodestyle, hatch fmt",
    Kind("python", "types"): "mypy, pyright, basedpyright, ty check, pyrefly check, pytype, zuban check",
    Kind("python", "format"): "ruff format, black, isort, yapf, ufmt",
    Kind("node", "tests"): """jest, vitest, mocha, ava, tap, tape, uvu, jasmine, borp, karma, qunit, bun test,
        react-scripts test, ng test, deno test""",
    Kind("node", "lint"): """eslint, xo, standard, oxlint, tslint, jshint, biome lint, biome check, biome ci,
        next lint, ng lint, deno lint""",
    Kind("node", "types"): "tsc, tsgo, vue-tsc, svelte-check, tsd, tstyche, flow, deno check",
    Kind("node", "format"): "prettier, oxfmt, biome format, dprint, deno fmt",
    Kind("rust", "tests"): "cargo test, cargo nextest",
    Kind("rust", "lint"): "cargo clippy",
    Kind("rust", "format"): "cargo fmt, rustfmt",
    Kind("go", "tests"): "go test, gotestsum, ginkgo",
    Kind("go", "lint"): "golangci-lint run, go vet, staticcheck, revive",
    Kind("go", "format"): "gofmt, gofumpt, goimports, go fmt, golangci-lint fmt",
}
_KIND_OF_TOOL = {tool.strip(): kind for kind, tools in _TOOLS.items() for tool in tools.split(",")}
_NOT_CHECKING = {"--version", "--help", "version", "--no-run", "--collect-only", "--exit-zero", "--bench", "-bench"}

# The usual names of tasks, best first. Any of `:_.` or a space may stand for the hyphen.
_TASK_NAMES = {
    "tests": "test tests test-unit unit unit-test unit-tests unittest test-run pytest test-ci ci-test py",
    "lint": "lint-check check-lint lint lints test-lint lint-ci eslint clippy ruff flake8 pep8 style vet linting",
    "types": """typecheck type-check check-types types-check test-types lint-types typing types type mypy pyright
        tsc typechecks type-tests test-typescript""",
    "format": """format-check fmt-check check-format check-fmt fmtcheck prettier-check test-format lint-format
        check-formatting format fmt prettier""",
}
_GENERAL_TASK_NAMES = ["check", "checks", "ci", "verify", "validate"]
_SPECIAL = re.compile(
    r"""(?<![a-z])(e2e|end-to-end|(?<!continuous-)integration|acceptance|smoke|fuzz\w*|bench\w*|perf
    |performance|stress|codspeed|docs?|doctests?|documentation|website|examples?|downstream|upstream|third-party|ecosystem
    |msrv|minimal|minimum|min|oldest|lowest|nightly|beta|canary|miri|valgrind|saniti[sz]ers?|asan|tsan|wasm\w*|wasi
    |pyodide|emscripten|android|ios|windows|freebsd|cross|pypy\d*|browsers?|playwright|cypress|docker|release
    |publish|deploy|watch|slow|flaky|mutation|mutants|changelog|commits?|codeql|coveralls|sonar\w*
    |unstable|experimental|native-image|no-std|deno|bun)(?![a-z])""",
    re.VERBOSE,
)


def kinds_of_tool(words: Sequence[str]) -> set[Kind]:
    """Returns what a command checks, if it calls a known tool directly."""
    name = program(words)
    if _NOT_CHECKING.intersection(word.partition("=")[0] for word in words):
        return set()
    if name in ("mvn", "gradle"):
        return {Kind("java", role) for role in java.roles(words)}
    if name in ("node", "tsx") and "--test" in words:
        return {Kind("node", "tests")}
    if re.search(r"manage\.py test\b|runtests\.py", " ".join(words[:3])):
        return {Kind("python", "tests")}
    subcommand = " ".join([name, *operands(words[1:])[:1]])
    kind = _KIND_OF_TOOL.get(subcommand) or _KIND_OF_TOOL.get(name)
    if not kind:
        return set()
    if subcommand in ("biome check", "biome ci", "hatch fmt"):
        return {kind, Kind(kind.language, "format")}
    return {kind}


def roles_of_command(script: str) -> set[str]:
    """Returns the roles of the known tools that a shell command or script calls."""
    return {kind.role for command in parse(script) for kind in kinds_of_tool(innermost(command.words))}


def _normalise(name: str) -> str:
    return re.sub(r"[:_. ]", "-", name.lower()).removeprefix("py-")


def role_of_name(name: str) -> str:
    """Returns the role of a task that has one of the usual names, or an empty string."""
    for role, names in _TASK_NAMES.items():
        if _normalise(name) in names.split():
            return role
    return ""


def usual_tasks(names: Sequence[str]) -> list[str]:
    """Returns the names that tasks which check something usually have, best first."""
    usual = " ".join(_TASK_NAMES.values()).split() + _GENERAL_TASK_NAMES
    found = [name for name in names if _normalise(name) in usual]
    return sorted(found, key=lambda name: usual.index(_normalise(name)))


def is_build(task: str) -> bool:
    """Tells whether a task's name says that it makes something."""
    return _normalise(task).partition("-")[0] in ("build", "compile", "prepare", "generate")


def is_special(label: str) -> bool:
    """Tells whether a job's or task's name suggests something other than the everyday checks."""
    return bool(_SPECIAL.search(label.lower().replace("_", "-").replace(" ", "-")))
