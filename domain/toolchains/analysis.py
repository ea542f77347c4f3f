"""Follows a command through launchers, tasks and scripts, to learn what it checks and whether it is safe."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from gatedeck.domain.toolchains import node, safety, shell
from gatedeck.domain.toolchains.folder import Folder
from gatedeck.domain.toolchains.launchers import PYTHON_MANAGERS, launched, program
from gatedeck.domain.toolchains.roles import ANY_LANGUAGE, Kind, is_build, is_special, kinds_of_tool, role_of_name
from gatedeck.domain.toolchains.runners import Call, Tasks
from gatedeck.domain.toolchains.shell import Command
from gatedeck.domain.toolchains.tasks import tox

_MAX_DEPTH = 12
_RUNS_NOTHING = {"--version", "--help", "--list", "--notest", "--install-only", "--just-print"}
# These Python programs give their tasks an environment of their own.
ISOLATING_RUNNERS = {"tox", "nox", "hatch", "pre-commit"}


@dataclass(eq=False)
class Analysis:
    """What is known about one command."""

    folder: Folder
    command: Command
    inner: Sequence[str] = ()
    """The command less its launchers."""
    kinds: set[Kind] = field(default_factory=set)
    safe: bool = True
    """False if the command rewrites files, never ends, publishes, or needs more than a developer's machine."""
    watches_outside_ci: bool = False
    python_tools: set[str] = field(default_factory=set)
    """The Python programs that the command expects to find installed."""
    tasks: list[str] = field(default_factory=list)
    """The names of the tasks that the command calls directly."""
    steps: list["Step"] = field(default_factory=list)
    """The commands of those tasks."""

    def with_steps(self) -> list["Analysis"]:
        """Returns this command and every one that it runs, at any depth."""
        found: dict[Analysis, None] = {}
        pending = [self]
        while pending:
            analysis = pending.pop()
            if analysis not in found:
                found[analysis] = None
                pending += [step.analysis for step in reversed(analysis.steps)]
        return list(found)


@dataclass
class Step:
    """One command of a task."""

    analysis: Analysis
    source: str
    standalone: bool


class Analyser:
    """Analyses the commands of one repository, each of them once."""

    def __init__(self) -> None:
        self.tasks = Tasks()
        self._cache: dict[tuple[Folder, tuple[str, ...]], Analysis] = {}

    def analyse(self, folder: Folder, command: Command, depth: int = 0) -> Analysis:
        """Returns what a command does when it runs in the folder."""
        key = (folder, command.words)
        if key in self._cache:
            return self._cache[key]
        # It is stored before it is complete, which ends the search in tasks that call one another.
        result = self._cache[key] = Analysis(folder, command)
        if depth > _MAX_DEPTH:
            result.safe = False
            return result

        words: Sequence[str] = command.words
        launchers: list[str] = []
        while (calls := self.tasks.called_by(folder, words)) is None and launched(words):
            launchers.append(program(words))
            words = launched(words)
        result.inner = words
        if calls is None:
            self._add_tool(result, launchers)
        else:
            self._add_tasks(result, calls, depth)
        if _RUNS_NOTHING.intersection(words):
            result.kinds = set()
        if safety.has_unsafe_flag(command.words) or (program(words) == "tox" and tox.needs_splitting(words)):
            result.safe = False
        if PYTHON_MANAGERS.intersection(launchers):
            result.python_tools = {"hatch"}.intersection(launchers)
        return result

    def _add_tool(self, result: Analysis, launchers: list[str]) -> None:
        words = result.inner
        name = program(words)
        result.kinds = kinds_of_tool(words)
        result.safe = safety.is_safe(result.folder, words)
        result.watches_outside_ci = safety.watches_outside_ci(words)
        if name in ("python", "coverage", *ISOLATING_RUNNERS) or any(
            kind.language == "python" for kind in result.kinds
        ):
            result.python_tools = {name} | {"coverage"}.intersection(launchers)
            if any(word.startswith("--cov") for word in words):
                result.python_tools.add("pytest-cov")

    def _add_tasks(self, result: Analysis, calls: list[Call], depth: int) -> None:
        runner = program(result.inner)
        for folder, name, script in calls:
            kinds: set[Kind] = set()
            commands = shell.parse(script.text)
            for command in commands:
                step = self.analyse(folder.at(command.dir), command, depth + 1)
                result.steps.append(Step(step, script.source, command.standalone))
                kinds |= step.kinds
                result.safe &= step.safe
                result.watches_outside_ci |= step.watches_outside_ci
                result.python_tools |= step.python_tools
            if commands and runner != "pre-commit":
                kinds = _with_named_role(kinds, name, runner)
            result.kinds |= kinds
            if name:
                result.tasks.append(name)
        if runner in ISOLATING_RUNNERS:
            result.python_tools = {runner}
        elif runner == "pdm":
            result.python_tools = set()
        elif runner == "poe":
            result.python_tools.add("poethepoet")
        elif runner == "task" and calls[0][2].source.endswith("pyproject.toml"):
            result.python_tools.add("taskipy")


def _with_named_role(kinds: set[Kind], task: str, runner: str) -> set[Kind]:
    """Returns what a task checks, given its name and the kinds of the tools that it runs."""
    role = role_of_name(task)
    if is_build(task):
        # A compiler that runs for its output is not the project's type check.
        return {kind for kind in kinds if kind.role != "types"}
    # A task named for formatting that runs no known checker most likely rewrites files.
    if not role or role == "format" or is_special(task) or task.partition("-")[0] == "py":
        return kinds
    if any(kind.role == role for kind in kinds) or (kinds and role != "tests"):
        return kinds
    if runner in node.SCRIPT_RUNNERS:
        return kinds | {Kind("node", role)}
    if runner in ISOLATING_RUNNERS:
        return kinds | {Kind("python", role)}
    return kinds | {Kind(ANY_LANGUAGE, role)}
