"""Lists the task runners, and finds the scripts that a call to one of them runs."""

import fnmatch
import posixpath
import re
import shlex
from collections.abc import Callable, Sequence
from typing import NamedTuple

from gatedeck.domain.toolchains import node
from gatedeck.domain.toolchains.folder import Folder
from gatedeck.domain.toolchains.launchers import program
from gatedeck.domain.toolchains.roles import usual_tasks
from gatedeck.domain.toolchains.shell import ASSIGNMENT, Script, operands, option_values
from gatedeck.domain.toolchains.tasks import make, pre_commit, python_tasks, task_files, tox

Call = tuple[Folder, str, Script]
"""A task that a command runs: its folder, its name and its text."""


class Runner(NamedTuple):
    prefix: str
    """The words before a task's name in the command that runs it."""
    read: Callable[[Folder], dict[str, Script]]
    options_with_values: tuple[str, ...] = ()


_PRE_COMMIT = Runner("pre-commit run", pre_commit.tasks, ("--hook-stage", "--color", "--from-ref", "--to-ref", "-c"))
_RUNNERS = (
    Runner("make", make.tasks, ("-C", "--directory", "-f", "--file")),
    Runner("just", task_files.just_tasks),
    Runner("mise run", task_files.mise_tasks),
    Runner("task", task_files.taskfile_tasks),
    Runner("task", python_tasks.taskipy_tasks),
    Runner("poe", python_tasks.poe_tasks),
    Runner("pdm run", python_tasks.pdm_tasks),
    Runner("hatch run", python_tasks.hatch_tasks),
    Runner("tox -e", tox.tasks),
    Runner("nox -s", python_tasks.nox_tasks),
)
_SHELLS = ("bash", "sh", "zsh", "nix-shell", "source", ".")


class Tasks:
    """The tasks of a repository. Each runner's file is read once."""

    def __init__(self) -> None:
        self._cache: dict[tuple[Folder, Runner], dict[str, Script]] = {}

    def usual_commands(self, folder: Folder) -> list[Script]:
        """Returns a command for each task whose name is one that checks usually have, best first."""
        found = []
        for runner in _RUNNERS:
            tasks = self._read(folder, runner)
            names = usual_tasks(list(tasks))
            if runner.prefix == "hatch run":
                names += [name for name in tasks if ":" in name and len(usual_tasks(_hatch_parts(name))) == 2]
            if runner.prefix == "tox -e":
                names += [name for name in tasks if name.startswith("py-") and name not in names]
            found += [Script(f"{runner.prefix} {shlex.quote(name)}", tasks[name].source) for name in names]
        scripts = node.scripts(folder)
        found += [Script(node.run_command(folder, name), scripts[name].source) for name in usual_tasks(list(scripts))]
        for name in ("test", "lint", "check"):
            path = folder.first(f"scripts/{name}", f"scripts/{name}.sh", f"script/{name}")
            if _is_shell_script(folder, path):
                found.append(Script(f"bash {path}", folder.path(path)))
        return found

    def called_by(self, folder: Folder, words: Sequence[str]) -> list[Call] | None:
        """Returns the tasks that a command runs, or None if it is no call to a task runner or a script."""
        name = program(words)
        if name in node.SCRIPT_RUNNERS:
            return node.called_scripts(folder, words)
        if name == "make":
            for path in option_values(words, "-C", "--directory"):
                folder = folder.at(path)
        for runner in (*_RUNNERS, _PRE_COMMIT):
            if runner.prefix.split()[0] == name:
                calls = self._calls(folder, runner, words)
                if calls:
                    return calls
        return _shell_script(folder, words)

    def _calls(self, folder: Folder, runner: Runner, words: Sequence[str]) -> list[Call]:
        tasks = self._read(folder, runner)
        if tasks and runner.prefix == "tox -e" and tox.needs_splitting(words):
            names = [tox.for_any_interpreter(name) for name in _task_names(runner, words, list(tasks))] or ["py"]
            return [(folder, "", Script(f"tox -e {shlex.quote(name)}", "")) for name in names]
        calls = []
        for pattern in _task_names(runner, words, list(tasks)):
            for name in fnmatch.filter(tasks, pattern):
                calls.append((folder, name, tasks[name]))
            if runner.prefix == "make" and pattern not in tasks:
                calls += [(folder, pattern, script) for script in make.pattern_rules(tasks, pattern)]
        return calls

    def _read(self, folder: Folder, runner: Runner) -> dict[str, Script]:
        if (folder, runner) not in self._cache:
            self._cache[folder, runner] = runner.read(folder)
        return self._cache[folder, runner]


def _hatch_parts(name: str) -> list[str]:
    """Returns the environment and the script in a name such as `types:check`."""
    environment, _, script = name.partition(":")
    return [environment, {"run": "check", "all": "check"}.get(script, script)]


def _task_names(runner: Runner, words: Sequence[str], available: list[str]) -> list[str]:
    """Returns the names of the tasks that a command selects. The empty name is the default task."""
    name = program(words)
    if name == "tox":
        environments = ",".join(option_values(words, "-e")).split(",")
        for factor in option_values(words, "-f"):
            environments += [env for env in available if factor in env.split("-")]
        return [environment for environment in environments if environment]
    if name == "nox":
        sessions = option_values(words, "-s", "--session", "--sessions", "-e") or available
        return [re.sub(r"-[\d.]+$|\(.*", "", session) for session in sessions]
    names = [word for word in operands(words[1:], runner.options_with_values) if not ASSIGNMENT.fullmatch(word)]
    if runner.prefix.endswith(" run") and names[:1] == ["run"]:
        names = names[1:]
    elif name in ("hatch", "pre-commit"):
        return []
    if name == "make":
        names = [word for word in names if not word.isdigit()]
    elif name == "just":
        names = names + [f"{word} ARGUMENT" for word in names[:-1]]
    elif name != "task":
        names = names[:1]
    return names or [""]


def _is_shell_script(folder: Folder, path: str) -> bool:
    if not folder.has(path):
        return False
    return path.endswith(".sh") or bool(re.match(r"#!.*\b(ba|z)?sh\b", folder.text(path)))


def _shell_script(folder: Folder, words: Sequence[str]) -> list[Call] | None:
    path = words[0]
    if program(words) in ("mvn", "gradle"):
        return None
    if program(words) in _SHELLS:
        inline = option_values(words, "-c", "-ec", "--run")
        if inline:
            return [(folder, "", Script(inline[0], ""))]
        path = next(iter(operands(words[1:])), "")
    elif "/" not in path:
        return None
    path = re.sub(r"^\$\{?\w+\}?/", "", path)
    if not _is_shell_script(folder, path):
        return None
    name = posixpath.basename(path).removesuffix(".sh")
    return [(folder, name, Script(folder.text(path), folder.path(path)))]
