"""Reads the tasks of just, mise and Task as shell scripts. A dependency becomes a call to its task."""

import re
import shlex
from typing import Any

from gatedeck.domain.toolchains.folder import Folder, items, string, strings, table
from gatedeck.domain.toolchains.shell import UNKNOWN, Script

_JUST_VARIABLE = re.compile(r"(?:export +)?([\w-]+) *:= *(['\"])([^'\"]*)\2 *")
_JUST_RECIPE = re.compile(r"@?([\w-]+)((?:'[^']*'|\"[^\"]*\"|[^:'\"])*+):(?!=)([^#]*)")
_JUST_PARAMETER = re.compile(r"([*+]?)\$?([\w-]+)(?:=('[^']*'|\"[^\"]*\"|\S+))?")
_MISE_FILES = ("mise.toml", ".mise.toml", "mise/config.toml", ".mise/config.toml", ".config/mise.toml")
_MISE_FOLDERS = ("mise-tasks/", ".mise-tasks/", "mise/tasks/", ".mise/tasks/", ".config/mise/tasks/")
_TASKFILES = ("Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml", "Taskfile.dist.yml")


def just_tasks(folder: Folder) -> dict[str, Script]:
    """Returns the recipes of a justfile. The default recipe's name is empty."""
    name = folder.first("justfile", "Justfile", ".justfile", "JUSTFILE")
    lines = folder.text(name).replace("\\\n", " ").split("\n")
    variables = {match[1]: match[3] for line in lines if (match := _JUST_VARIABLE.fullmatch(line))}
    recipes: dict[str, list[str]] = {}
    body: list[str] = []
    values = variables
    for line in lines:
        if line.startswith((" ", "\t")):
            body.append(f"( {_fill(line.strip().lstrip('@-'), values)}\n)")
        elif recipe := _JUST_RECIPE.match(line):
            body = [f"just {dependency}" for dependency in re.findall(r"[\w-]+", recipe[3])]
            parameters = _JUST_PARAMETER.findall(recipe[2])
            values = variables | {key: default.strip("'\"") for _, key, default in parameters}
            if any(prefix != "*" and not default for prefix, _, default in parameters):
                # Such a recipe cannot be drafted by its name, but a call to it must still be followed.
                recipes[f"{recipe[1]} ARGUMENT"] = body
            else:
                recipes[recipe[1]] = body
        elif line and not line.startswith("#"):
            body = []
    found = {task: Script("\n".join(recipe_lines), folder.path(name)) for task, recipe_lines in recipes.items()}
    if found:
        found[""] = next(iter(found.values()))
    return found


def mise_tasks(folder: Folder) -> dict[str, Script]:
    """Returns the tasks in mise's settings and in its task folders."""
    name = folder.first(*_MISE_FILES)
    found = {}
    for task, value in table(folder.toml(name), "tasks").items():
        settings = table(value)
        dependencies = strings(settings.get("depends")) + strings(settings.get("depends_post"))
        lines = [f"mise run {dependency}" for dependency in dependencies]
        lines += _change_dir(settings)
        for step in items(settings.get("run", value)):
            called = strings(table(step).get("task")) + strings(table(step).get("tasks"))
            lines += [string(step), *(f"mise run {other}" for other in called)]
        lines += strings(settings.get("file"))
        found[task] = Script(_fill("\n".join(lines), {"config_root": "."}), folder.path(name))
    for path in sorted(path for path in folder.files if path.startswith(_MISE_FOLDERS)):
        task = path.partition("tasks/")[2].removesuffix(".sh").replace("/", ":")
        found[task] = Script(folder.text(path), folder.path(path))
    return found


def taskfile_tasks(folder: Folder) -> dict[str, Script]:
    """Returns the tasks of a Taskfile."""
    name = folder.first(*_TASKFILES)
    taskfile = folder.yaml(name)
    found = {}
    for task, value in table(taskfile, "tasks").items():
        settings = table(value)
        lines = []
        for dependency in items(settings.get("deps")):
            lines.append(f"task {string(dependency) or string(table(dependency).get('task'))}")
        lines += _change_dir(settings)
        for step in items(settings.get("cmds") or settings.get("cmd") or value):
            lines += strings(step) + strings(table(step).get("cmd"))
            lines += [f"task {called}" for called in strings(table(step).get("task"))]
        variables = {"CLI_ARGS": "", "ROOT_DIR": "."} | table(taskfile, "vars") | table(settings, "vars")
        for alias in (task, *strings(settings.get("aliases"))):
            found[alias] = Script(_fill("\n".join(lines), variables), folder.path(name))
    return found


def _change_dir(settings: dict[str, Any]) -> list[str]:
    return [f"cd {shlex.quote(path)}" for path in strings(settings.get("dir"))]


def _fill(text: str, variables: dict[str, Any]) -> str:
    """Replaces each `{{name}}` with the variable's value."""

    def value(match: re.Match[str]) -> str:
        known = variables.get(match[1].strip().lstrip("."))
        if isinstance(known, str) and "{{" not in known:
            return known
        return UNKNOWN

    return re.sub(r"\{\{(.*?)\}\}", value, text)
