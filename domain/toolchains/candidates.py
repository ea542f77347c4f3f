"""Collects the commands that could be a folder's checks, and chooses one for each kind of check."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from gatedeck.domain.toolchains import go, safety, shell
from gatedeck.domain.toolchains.analysis import Analyser, Analysis
from gatedeck.domain.toolchains.ci_commands import CiCommand
from gatedeck.domain.toolchains.folder import Folder
from gatedeck.domain.toolchains.launchers import program
from gatedeck.domain.toolchains.roles import ANY_LANGUAGE, ROLES, Kind, is_build, is_special, role_of_name
from gatedeck.domain.toolchains.shell import Command, Script
from gatedeck.domain.toolchains.tasks import pre_commit

# These options select a part of the project or of its tests.
_NARROWING = {
    "cargo": "-p --package --manifest-path --test --doc --no-default-features --ignored +nightly",
    "go": "-run",
    "gradle": "--tests",
    "mvn": "-pl --projects -Dtest",
    "pnpm": "--filter -F",
    "pyright": "--verifytypes",
    "pytest": "-k --lf --last-failed",
    "vitest": "--project",
}
_MINOR_TOOLS = {"isort", "pyflakes", "pycodestyle", "go vet", "tsd"}


class Origin(IntEnum):
    """Where a command was found, from the best evidence to the weakest."""

    CI = 1
    TASK = 2
    CI_VARIANT = 3
    HOOK = 4
    DEFAULT = 5
    CI_SUBSET = 6


class Candidate(NamedTuple):
    analysis: Analysis
    origin: Origin
    source: str
    earlier: Sequence[Command] = ()
    """What CI runs before the command."""
    job: str = ""
    repaired: bool = False
    """True if the project runs the command in a form that rewrites files."""

    def role(self) -> str:
        """Returns the role that the check is named after."""
        roles = {kind.role for kind in self.analysis.kinds}
        named = {role_of_name(task) or role_of_name(task.partition("-")[0]) for task in self.analysis.tasks}
        return min(roles & named or roles, key=ROLES.index)


def collect(analyser: Analyser, folder: Folder, ci: list[CiCommand], defaults: list[Script]) -> list[Candidate]:
    """Returns every safe command that checks something in the folder."""
    found = []
    for entry in ci:
        if entry.folder is folder and not entry.special:
            analysis = analyser.analyse(folder, entry.command)
            origin = Origin.CI
            if _is_narrow(analysis):
                origin = Origin.CI_SUBSET
            elif not entry.exact:
                origin = Origin.CI_VARIANT
            found.append(Candidate(analysis, origin, entry.job.source, entry.earlier, entry.job.name))
    scripts = {Origin.TASK: analyser.tasks.usual_commands(folder), Origin.DEFAULT: defaults}
    if folder.has(pre_commit.CONFIG):
        scripts[Origin.HOOK] = [Script("pre-commit run --all-files", folder.path(pre_commit.CONFIG))]
    for origin, group in scripts.items():
        for script in group:
            for command in shell.parse(script.text):
                found.append(Candidate(analyser.analyse(folder, command), origin, script.source))
    parts = [part for candidate in found for part in _safe_parts(analyser, candidate, set())]
    return _whole_suites(parts) + parts


def _whole_suites(candidates: list[Candidate]) -> list[Candidate]:
    """Returns the test tasks that CI runs in several pieces. They count as CI's own commands."""
    tests = [candidate for candidate in candidates if candidate.role() == "tests"]
    in_ci = {test.analysis: test for test in tests if test.origin == Origin.CI}
    found = []
    for candidate in tests:
        pieces = [in_ci[step.analysis] for step in candidate.analysis.steps if step.analysis in in_ci]
        if candidate.origin == Origin.TASK and len(pieces) > 1:
            found.append(pieces[0]._replace(analysis=candidate.analysis, source=candidate.source))
    return found


def choose(candidates: list[Candidate], covered: set[Kind]) -> list[Candidate]:
    """Returns the best candidate for each kind of check that is not yet covered."""
    covered = set(covered)
    chosen: list[Candidate] = []
    for role in ROLES:
        for candidate in sorted(candidates, key=lambda candidate: _rank(candidate, role)):
            kinds = [kind for kind in candidate.analysis.kinds if kind.role == role]
            # A command that runs the tests a second time costs too much for the lint that it adds.
            repeats_tests = role != "tests" and candidate.role() == "tests"
            if candidate.origin == Origin.CI_SUBSET:
                # A part of one language's tests is only worth having when there are no others.
                kinds = [Kind(ANY_LANGUAGE, role) for _ in kinds]
            if not repeats_tests and not all(_is_covered(kind, covered) for kind in kinds):
                chosen.append(candidate)
                covered |= candidate.analysis.kinds
    return [candidate for candidate in chosen if not _is_part_of_another(candidate, chosen)]


def _is_covered(kind: Kind, covered: set[Kind]) -> bool:
    if kind.language == ANY_LANGUAGE:
        return any(other.role == kind.role for other in covered)
    return kind in covered or Kind(ANY_LANGUAGE, kind.role) in covered


def _is_part_of_another(candidate: Candidate, chosen: list[Candidate]) -> bool:
    return any(step.analysis is candidate.analysis for other in chosen for step in other.analysis.steps)


def _rank(candidate: Candidate, role: str) -> tuple[int, ...]:
    """Returns a sort key. Candidates that tie keep the order in which the project lists them."""
    analysis = candidate.analysis
    name = program(analysis.inner)
    is_minor = name in _MINOR_TOOLS or " ".join(analysis.inner[:2]) in _MINOR_TOOLS
    has_usual_name = any(role_of_name(task) == role for task in analysis.tasks)
    is_unusual_task = bool(analysis.tasks) and not has_usual_name
    has_usual_job = bool(role_of_name(candidate.job)) or candidate.job in ("build", "ci", "check")
    # Each entry is a drawback, from the worst to the slightest.
    return (
        role == "tests" and candidate.role() != role,
        is_minor and candidate.origin != Origin.CI,
        candidate.origin,
        candidate.role() != role,
        candidate.repaired and candidate.origin == Origin.TASK,
        is_minor,
        is_unusual_task,
        not has_usual_name and not has_usual_job,
    )


def _is_narrow(analysis: Analysis) -> bool:
    if any(kind.role == "format" for kind in analysis.kinds):
        return False
    words = analysis.inner
    options = _NARROWING.get(program(words), "").split()
    if any(word.partition("=")[0] in options for word in words):
        return True
    names_files = any(re.fullmatch(r"[^*]+\.(py|[cm]?[jt]s)(::.*)?", word) for word in shell.operands(words))
    return names_files and program(words) in ("pytest", "node")


def _safe_parts(analyser: Analyser, candidate: Candidate, seen: set[Analysis]) -> Iterator[Candidate]:
    """Yields the candidate if it is fit to be a check, or else those of its steps that are."""
    analysis = candidate.analysis
    if analysis in seen or not analysis.kinds or not analysis.folder.files or _is_special(analysis):
        return
    seen.add(analysis)
    if analysis.tasks and all(map(is_build, analysis.tasks)) and candidate.role() != "tests":
        return
    if not analysis.steps:
        yield from _safe_tool(analyser, candidate)
    elif analysis.safe and not _is_better_split(analysis) and not _cannot_fail(analysis) and _is_resolved(analysis):
        yield candidate
    else:
        for step in analysis.steps:
            if step.standalone or go.is_formatter(step.analysis.command.words):
                part = candidate._replace(analysis=step.analysis, source=step.source or candidate.source)
                yield from _safe_parts(analyser, part, seen)


def _safe_tool(analyser: Analyser, candidate: Candidate) -> Iterator[Candidate]:
    analysis = candidate.analysis
    words = analysis.command.words
    launcher = words[: len(words) - len(analysis.inner)]
    command = analysis.command.with_words([*launcher, *safety.read_only(analysis.folder, analysis.inner)])
    result = analyser.analyse(analysis.folder, command)
    if result.safe and result.kinds and _is_resolved(result):
        yield candidate._replace(analysis=result, repaired=not analysis.safe)


def _is_special(analysis: Analysis) -> bool:
    if analysis.tasks:
        return all(is_special(task) for task in analysis.tasks)
    if any(kind.role == "tests" for kind in analysis.kinds):
        paths = shell.operands(analysis.inner[1:], ["--ignore", "--exclude", "--skip", "-m", "-k", "--deselect"])
        paths = [path for path in paths if path not in ("test", "run")]
        return bool(paths) and all(is_special(path) for path in paths)
    return False


def _is_better_split(analysis: Analysis) -> bool:
    """Tells whether a command is a hook that needs neither pre-commit's environment nor its list of files."""
    if program(analysis.inner) != "pre-commit":
        return False
    entry = analysis.steps[-1].analysis
    is_whole_command = entry.command.words[-1] != "." and (entry.steps or entry.inner != entry.command.words)
    return program(entry.inner) == "ruff" or bool(is_whole_command)


def _cannot_fail(analysis: Analysis) -> bool:
    """Tells whether a task only calls Go's formatters, and never looks at their output."""
    return all(part.steps or go.is_formatter(part.inner) for part in analysis.with_steps())


def _is_resolved(analysis: Analysis) -> bool:
    return not any(shell.is_unresolved(word) or not word.isprintable() for word in analysis.command.words)
