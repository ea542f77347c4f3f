"""Writes chosen commands as shell text that finds its tools, and collects the set-up that they need."""

import re
from collections.abc import Sequence

from gatedeck.domain.toolchains import go, node
from gatedeck.domain.toolchains.analysis import Analyser
from gatedeck.domain.toolchains.candidates import Candidate
from gatedeck.domain.toolchains.ci_commands import CiCommand
from gatedeck.domain.toolchains.folder import Folder
from gatedeck.domain.toolchains.launchers import PYTHON_MANAGERS, launched, program
from gatedeck.domain.toolchains.python_environment import PythonEnvironment
from gatedeck.domain.toolchains.shell import ASSIGNMENT, Command

_NODE_LAUNCHERS = {*node.MANAGERS, "npx", "bunx", "node", "deno", "bash", "sh", "make", "just", "mise", "task"}
_RUNNER_FOLDERS = {"tox": ".tox/", "nox": ".nox/", "task": ".task/", "turbo": ".turbo/"}


def languages_of(candidate: Candidate) -> list[str]:
    """Returns the languages whose tools a candidate is known to run."""
    return sorted({kind.language for kind in candidate.analysis.kinds if kind.language})


class Drafter:
    """Writes the commands of one repository. Call `command` for every check before asking for the set-up."""

    def __init__(self, chosen: list[Candidate], ci: list[CiCommand]) -> None:
        self._analyser = Analyser()
        self._ci_uses_uv = any(entry.command.words[:2] in (("uv", "run"), ("uv", "sync")) for entry in ci)
        self._chosen = chosen
        self._environments: dict[Folder, PythonEnvironment] = {}
        self._node_folders: list[Folder] = []
        self._patterns: list[str] = []

    def command(self, candidate: Candidate) -> str:
        """Returns the shell text of a check."""
        analysis = candidate.analysis
        words = list(analysis.command.words)
        assignments = []
        while len(words) > 1 and ASSIGNMENT.fullmatch(words[0]):
            assignments.append(words.pop(0))
        if analysis.watches_outside_ci:
            assignments.append("CI=true")
        if program(analysis.inner) in _RUNNER_FOLDERS:
            self._patterns.append(_RUNNER_FOLDERS[program(analysis.inner)])
        self._note_projects(candidate)
        text = self._with_launcher(candidate, analysis.command.with_words(words))
        if go.is_formatter(analysis.inner):
            # This fails if the formatter lists any file, and shows the list.
            text += " | diff /dev/null -"
        return self._build_step(candidate) + f"{Command(tuple(assignments)).text()} {text}".lstrip()

    def setup(self) -> list[tuple[str, str]]:
        """Returns the commands that install the checks' dependencies, each with its folder."""
        steps = [(folder.dir, environment.setup()) for folder, environment in self._environments.items()]
        return list(dict.fromkeys(steps + [node.setup(folder) for folder in self._node_folders]))

    def output_patterns(self) -> list[str]:
        """Returns what the task runners and the environments leave behind."""
        environments = self._environments.values()
        return self._patterns + [pattern for environment in environments for pattern in environment.output_patterns()]

    def _with_launcher(self, candidate: Candidate, command: Command) -> str:
        folder = candidate.analysis.folder
        # The environment decides how Python tools start, whichever launcher the project used here.
        plain = command.with_words(_without_python_manager(command.words, candidate.analysis.inner))
        tools = self._analyser.analyse(folder, plain).python_tools
        if tools and program(plain.words) == "hatch":
            return plain.text()
        if tools:
            return self._environment(folder).command(plain, tools, [*candidate.earlier, command])
        is_bare_program = "/" not in command.words[0] and program(command.words) not in _NODE_LAUNCHERS
        if languages_of(candidate) == ["node"] and is_bare_program and folder.has("package.json"):
            return f"{node.exec_prefix(folder)} {command.text()}"
        return command.text()

    def _build_step(self, candidate: Candidate) -> str:
        """Returns the build that CI runs before a package's tests, which may import its output."""
        if candidate.role() != "tests" or "node" not in languages_of(candidate):
            return ""
        if any(path.startswith("dist/") for path in candidate.analysis.folder.files):
            # The build would rewrite output that is kept in git.
            return ""
        for command in candidate.earlier:
            analysis = self._analyser.analyse(candidate.analysis.folder, command)
            if program(command.words) in node.MANAGERS and analysis.tasks == ["build"] and analysis.safe:
                return node.run_command(analysis.folder, "build") + " && "
        return ""

    def _note_projects(self, candidate: Candidate) -> None:
        """Notes the projects whose dependencies a command needs, also through the tasks that it calls."""
        for part in candidate.analysis.with_steps():
            folder = part.folder
            languages = {kind.language for kind in part.kinds}
            if "node" in languages and folder.has("package.json") and folder not in self._node_folders:
                self._node_folders.append(folder)
            manager = program(part.command.words)
            if manager in ("uv", "poetry", "pdm", "pipenv") and folder.has("pyproject.toml", "Pipfile"):
                self._environment(folder).require(candidate.earlier)

    def _expected_venv(self, folder: Folder) -> str:
        """Returns the virtual environment that the chosen tasks name by its path, or an empty string."""
        for candidate in self._chosen:
            for part in candidate.analysis.with_steps():
                match = re.match(r"(?:source |\. )?(?:\./)?(\.?v?env)/bin/", " ".join(part.command.words))
                if match and part.folder is folder:
                    return match[1]
        return ""

    def _environment(self, folder: Folder) -> PythonEnvironment:
        if folder not in self._environments:
            self._environments[folder] = PythonEnvironment(folder, self._ci_uses_uv, self._expected_venv(folder))
        return self._environments[folder]


def _without_python_manager(words: Sequence[str], inner: Sequence[str]) -> Sequence[str]:
    """Returns a command less a leading `uv run` or the like, unless that chooses where or what to run."""
    name = program(words)
    if name not in PYTHON_MANAGERS or name == "hatch" or len(words) == len(inner):
        return words
    rest = launched(words)
    options = {word.partition("=")[0] for word in words[: len(words) - len(rest)]}
    if options & {"--package", "--project", "--directory", "--from", "--spec", "-m", "--module"} or "@" in rest[0]:
        return words
    return rest
