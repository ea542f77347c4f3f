"""Runs Python checks in the project's own environment, and drafts the command that creates it."""

import posixpath
import re
import shlex
from collections.abc import Collection, Sequence

from gatedeck.domain.toolchains import python_dependencies
from gatedeck.domain.toolchains.analysis import ISOLATING_RUNNERS
from gatedeck.domain.toolchains.folder import Folder, items, string, strings, table
from gatedeck.domain.toolchains.launchers import program
from gatedeck.domain.toolchains.python_dependencies import Source
from gatedeck.domain.toolchains.shell import Command
from gatedeck.domain.toolchains.tasks import pre_commit

_LOCK_FILES = {"uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm", "Pipfile": "pipenv"}
_PART_OF_PYTHON = {"python", "unittest", "manage.py", "runtests.py"}
_NEED_NO_PROJECT = ISOLATING_RUNNERS | {"ruff", "black", "isort", "flake8"}


class PythonEnvironment:
    """The environment of one Python project. It remembers what the checks need, so that `setup` installs it."""

    def __init__(self, folder: Folder, ci_uses_uv: bool, expected_venv: str) -> None:
        self._folder = folder
        self._declared = python_dependencies.declared(folder)
        self._needed: dict[Source, None] = {}
        self._needs_project = False
        existing = [name for name in (".venv", "venv") if folder.exists_on_disk(f"{name}/bin/python")]
        self._venv = expected_venv or next(iter(existing), "")
        self._lock_file = ""
        self._manager = self._find_manager(ci_uses_uv)

    def command(self, command: Command, tools: Collection[str], earlier: Sequence[Command]) -> str:
        """Returns shell text that runs a command in the environment, given what CI ran before it."""
        sources = self._sources(tools, earlier)
        self._needed |= dict.fromkeys(sources)
        self._needs_project |= not _NEED_NO_PROJECT.issuperset(tools)
        words = list(command.words)
        if program(words) == "python":
            words[0] = "python"
        text = command.with_words(words).text()
        if self._manager == "uv":
            return f"{shlex.join(['uv', 'run', *self._uv_options(sources)])} {text}"
        if self._manager != "pip":
            return f"{self._manager} run {text}"

        if self._venv and self._folder.exists_on_disk(f"{self._venv}/bin/{words[0]}"):
            return f"{self._venv}/bin/{text}"
        if self._venv and words[0] == "pytest":
            return f"{self._venv}/bin/python -m {text}"
        if words[0] == "python":
            text = "python3" + text.removeprefix("python")
        if not self._venv and not self._is_installable() and not any(self._declared.values()):
            return text
        # This also works before `setup` has run, for someone who keeps the tools elsewhere.
        return f'PATH="$PWD/{self._venv or ".venv"}/bin:$PATH" {text}'

    def require(self, earlier: Sequence[Command]) -> None:
        """Notes what CI installs for a check that enters the environment by itself."""
        self._needed |= dict.fromkeys(self._sources((), earlier))

    def setup(self) -> str:
        """Returns the command that installs what the commands so far need."""
        sources = list(self._needed)
        packages = _named(sources, "package")
        if self._manager == "uv":
            # `uv run --with` fetches loose packages when a check runs.
            declared = [source for source in sources if source.kind != "package"]
            return shlex.join(["uv", "sync", *self._uv_options(declared)])
        if self._manager == "pip":
            return self._pip_setup(sources)
        groups = _named(sources, "group")
        extras = _named(sources, "extra")
        words = ["pipenv", "install", "--dev"]
        if self._manager == "poetry":
            words = ["poetry", "install", *_repeat("--with", groups), *_repeat("--extras", extras)]
            words += [flag for flag in _named(sources, "flag") if flag != "--all-packages"]
        elif self._manager == "pdm":
            words = ["pdm", "install", "--frozen-lockfile", *_repeat("-G", groups + extras)]
        if not packages:
            return shlex.join(words)
        run = f"{self._manager} run python -m"
        if self._manager == "pdm":
            return f"{shlex.join(words)} && {run} ensurepip && {run} pip install {shlex.join(packages)}"
        return f"{shlex.join(words)} && {run} pip install {shlex.join(packages)}"

    def output_patterns(self) -> list[str]:
        """Returns what creating and using the environment leaves behind."""
        patterns = [f"{self._venv or '.venv'}/"]
        if self._manager in ("uv", "poetry") and not self._lock_file:
            patterns.append("/" + self._folder.path(f"{self._manager}.lock"))
        return patterns

    def _find_manager(self, ci_uses_uv: bool) -> str:
        self._lock_file = self._folder.first(*_LOCK_FILES)
        for parent in self._folder.with_parents():
            if not self._lock_file and parent.tool_settings("uv", "workspace"):
                self._lock_file = parent.first("uv.lock")
        if self._lock_file:
            return _LOCK_FILES[self._lock_file]
        if self._folder.tool_settings("poetry", "dependencies") or self._folder.tool_settings("poetry", "group"):
            return "poetry"
        uses_uv = ci_uses_uv or "uv" in self._folder.tool_settings()
        if uses_uv and not self._venv and "project" in self._folder.toml("pyproject.toml"):
            return "uv"
        return "pip"

    def _sources(self, tools: Collection[str], earlier: Sequence[Command]) -> list[Source]:
        """Returns what must be installed for the tools: what CI installs, and whatever that leaves out."""
        sources = python_dependencies.installed_by(self._folder, earlier)
        if self._manager != "pip":
            # With a lock file, a stray `pip install` in CI is for CI's own tools.
            sources = [source for source in sources if source.kind != "file"]
            sources = [source for source in sources if source.kind != "package" or self._is_for(source, tools)]
        if self._folder.toml("pyproject.toml") and not self._folder.has("setup.py"):
            sources = [
                source for source in sources if source in self._declared or source.kind not in ("group", "extra")
            ]
        own_name = string(table(self._folder.toml("pyproject.toml"), "project").get("name"))
        for tool in sorted(set(tools) - _PART_OF_PYTHON - {own_name}):
            present = [*sources, *self._default_groups()]
            if any(tool in self._declared.get(source, ()) or self._is_for(source, [tool]) for source in present):
                continue
            if tool == "coverage" and python_dependencies.provider(self._declared, "pytest-cov"):
                tool = "pytest-cov"
            sources.append(self._provider(tool))
        return list(dict.fromkeys(sources))

    def _provider(self, tool: str) -> Source:
        declared = self._declared
        if self._manager != "pip":
            declared = {source: names for source, names in declared.items() if source.kind != "file"}
        source = python_dependencies.provider(declared, tool)
        if source:
            return source
        locked = {string(table(package).get("name")) for package in items(self._folder.toml("uv.lock").get("package"))}
        if tool in locked and self._folder.tool_settings("uv", "workspace"):
            return Source("flag", "--all-packages")
        version = pre_commit.pinned_version(self._folder.top, tool)
        if version:
            return Source("package", f"{tool}=={version}")
        return Source("package", tool)

    def _is_for(self, source: Source, tools: Collection[str]) -> bool:
        """Tells whether a source is the package of one of the tools."""
        return source.kind == "package" and re.split(r"[\[<>=~!]", source.name)[0] in tools

    def _default_groups(self) -> list[Source]:
        if self._manager != "uv":
            return []
        names = strings(self._folder.tool_settings("uv").get("default-groups", "dev"))
        return [source for source in self._declared if source.kind == "group" and {source.name, "all"} & set(names)]

    def _uv_options(self, sources: list[Source]) -> list[str]:
        sources = [source for source in sources if source not in self._default_groups()]
        options = _named(sources, "flag")
        if self._lock_file:
            # Otherwise uv rewrites a lock file that it finds out of date.
            options.insert(0, "--frozen")
        if "--all-groups" not in options:
            options += _repeat("--group", _named(sources, "group"))
        if "--all-extras" not in options:
            options += _repeat("--extra", _named(sources, "extra"))
        return options + _repeat("--with", _named(sources, "package"))

    def _is_installable(self) -> bool:
        pyproject = self._folder.toml("pyproject.toml")
        return "project" in pyproject or "build-system" in pyproject or self._folder.has("setup.py")

    def _pip_setup(self, sources: list[Source]) -> str:
        if not self._venv and not self._is_installable() and not any(self._declared.values()):
            return ""
        arguments = []
        files = [posixpath.normpath(path) for path in _named(sources, "file")]
        extras = _named(sources, "extra")
        if self._is_installable() and extras:
            arguments += ["-e", f".[{','.join(extras)}]"]
        elif self._is_installable() and self._needs_project:
            arguments += ["-e", "."]
        if self._needs_project and not files and self._folder.has("requirements.txt"):
            files.append("requirements.txt")
        groups = _named(sources, "group")
        arguments += _repeat("-r", files) + _repeat("--group", groups) + _named(sources, "package")
        venv = self._venv or ".venv"
        steps = [f"python3 -m venv {venv}"]
        if groups:
            # The pip that comes with Python may be too old for dependency groups.
            steps.append(f"{venv}/bin/python -m pip install --upgrade pip")
        if arguments:
            steps.append(f"{venv}/bin/python -m pip install {shlex.join(arguments)}")
        return " && ".join(steps)


def _named(sources: list[Source], kind: str) -> list[str]:
    return [source.name for source in sources if source.kind == kind and source.name]


def _repeat(option: str, values: list[str]) -> list[str]:
    return [word for value in values for word in (option, value)]
