"""Turns the commands of CI jobs into ones that run on a developer's machine."""

import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from gatedeck.domain.toolchains import go, shell, workflows
from gatedeck.domain.toolchains.folder import Folder
from gatedeck.domain.toolchains.launchers import innermost, program
from gatedeck.domain.toolchains.roles import is_special
from gatedeck.domain.toolchains.shell import ASSIGNMENT, Command, is_unresolved
from gatedeck.domain.toolchains.tasks import tox

# These options choose a runner's interpreter, platform or share of the work, or feed CI's own reports.
_CI_OPTIONS = """--python --force-python --target --shard --splits --group-id --partition --installpkg --junitxml
    --junit-xml --junitfile --output-format --out-format --result-json --from-ref --to-ref --output-group-begin
    --output-group-end --output --resolution --outputFile --cov-report"""
_CI_FLAGS = {"--no-sync", "--show-diff-on-failure", "--skip-pkg-install", "--error-on-missing-interpreters"}
_OPTION_WITHOUT_VALUE = re.compile(r".*=.*|--(workspace|all(-\w+)?|no-[\w-]+|locked|verbose|check|strict)|-race|-v+")
_KEPT_VARIABLE = re.compile(r"PYTHONPATH|DJANGO_SETTINGS_MODULE|NODE_OPTIONS|NODE_ENV|RUSTFLAGS|CGO_ENABLED|TZ")


class CiCommand(NamedTuple):
    """One command of a CI job."""

    folder: Folder
    command: Command
    job: workflows.Job
    exact: bool
    """False if the command is one of several variants, or lost an argument that only CI can fill in."""
    special: bool
    """True if the names around the command suggest something other than the everyday checks."""
    earlier: tuple[Command, ...]
    """The job's earlier commands in the same folder, which install and build."""


def commands(root: Folder) -> list[CiCommand]:
    """Returns the commands of every job, in their order."""
    found: list[CiCommand] = []
    for job in workflows.jobs(root):
        earlier: dict[Folder, list[Command]] = {}
        workflow = posixpath.basename(job.source)
        # A name such as `test-and-release` covers ordinary jobs too.
        special_job = is_special(job.name) or (is_special(workflow) and not re.search(r"[-_]and[-_]", workflow))
        for step in job.steps:
            for command in shell.parse(step.script, step.variables):
                folder = root.at(step.dir).at(command.dir)
                words = _for_developer(command.words, step.variables)
                resolved = _without_unresolved(words)
                exact = resolved == words
                if program(words) == "cargo" and not any(parent.has("Cargo.lock") for parent in folder.with_parents()):
                    # CI makes the lock file in an earlier step.
                    resolved = [word for word in resolved if word != "--locked"]
                if resolved and (command.standalone or go.is_formatter(words)):
                    exact = exact and not _is_variant(step, words)
                    special = special_job or job.needs_services or _is_special_step(step.name)
                    local = command.with_words(_kept_variables(step, resolved) + resolved)
                    found.append(CiCommand(folder, local, job, exact, special, tuple(earlier.get(folder, ()))))
                earlier.setdefault(folder, []).append(command)
    return found


def _is_variant(step: workflows.Step, words: list[str]) -> bool:
    """Tells whether a command differs between the runs of a matrix."""
    if program(innermost(words)) in ("tox", "nox"):
        # Such a matrix lists environments, each of which is a check in its own right.
        return False
    for script in set(step.variants) - {step.script}:
        if all(_for_developer(other.words, step.variables) != words for other in shell.parse(script, step.variables)):
            return True
    return False


def _is_special_step(name: str) -> bool:
    # Names such as "Test (without docs)" or "Lint code and docs" mention things besides their subject.
    return is_special(re.split(r"\(|,| and | without | except | non-", name)[0])


def _kept_variables(step: workflows.Step, words: Sequence[str]) -> list[str]:
    kept = [f"{name}={value}" for name, value in step.own_variables.items() if _KEPT_VARIABLE.fullmatch(name)]
    return [assignment for assignment in kept if assignment not in words]


def _for_developer(words: Sequence[str], variables: dict[str, str]) -> list[str]:
    """Returns a command less the options that only make sense in CI."""
    kept = [word for word in shell.without_options(words, _CI_OPTIONS.split()) if word not in _CI_FLAGS]
    inner = list(innermost(kept))
    launcher = kept[: len(kept) - len(inner)]
    name = program(inner)
    if name == "tox":
        inner = _tox_command(inner, variables)
    elif name == "nox":
        inner = [re.sub(r"-(3\.\d+t?|\$.*)$", "", word) for word in shell.without_options(inner, ["-p", "-P"])]
    elif name == "pre-commit" and not {"--all-files", "-a"}.intersection(inner):
        inner.append("--all-files")
    elif name == "cargo":
        if shell.option_values(inner, "--manifest-path") in (["Cargo.toml"], ["./Cargo.toml"]):
            inner = shell.without_options(inner, ["--manifest-path"])
        # Formatting rules can depend on the nightly toolchain. Everything else runs on the developer's own.
        inner = ["cargo"] + [word for word in inner[1:] if word[:1] != "+" or word == "+nightly"]
    elif name == "pytest":
        # A flag such as `--integration` adds the tests that need more than a developer's machine.
        inner = [word for word in inner if not re.fullmatch(r"--(run-?)?(integration|slow|e2e|network)", word)]
    elif name == "golangci-lint":
        inner = [word for word in inner if word not in ("-v", "--verbose")]
    return launcher + inner


def _tox_command(words: list[str], variables: dict[str, str]) -> list[str]:
    """Returns a tox command that names its environments, for the interpreter at hand."""
    if {"--notest", "exec"}.intersection(words):
        return [words[0], "--notest"]
    if shell.option_values(words, "-m"):
        return words
    factors = [value for value in shell.option_values(words, "-f") if re.fullmatch(r"(?!py)[a-z]+", value)]
    if factors:
        return [words[0], "-f", factors[0]]
    selected = shell.option_values(words, "-e") or [variables.get("TOXENV", "py")]
    names = [tox.for_any_interpreter(re.sub(r"(py)?\$\{?\w+\}?", "py", name)) for name in selected[0].split(",")]
    return [words[0], "-e", ",".join(dict.fromkeys(names))]


def _without_unresolved(words: Sequence[str]) -> list[str]:
    """Returns a command less the arguments that only CI can fill in, or nothing if its program is one."""
    inner = innermost(words)
    if not inner or is_unresolved(inner[0]):
        return []
    kept: list[str] = []
    for word in words:
        if not is_unresolved(word):
            kept.append(word)
        elif kept and not word.startswith("-") and not ASSIGNMENT.fullmatch(word):
            if kept[-1].startswith("-") and not _OPTION_WITHOUT_VALUE.fullmatch(kept[-1]):
                kept.pop()
            elif program(inner) in ("make", "just", "task", "go"):
                # The argument names the task or the packages.
                return []
    return kept
