"""Reads the tasks of nox, hatch, PDM, Poe and taskipy as shell scripts."""

import ast
import re
import shlex
import warnings
from collections.abc import Collection
from typing import Any

from gatedeck.domain.toolchains.folder import Folder, items, string, strings, table
from gatedeck.domain.toolchains.shell import UNKNOWN, Script


def nox_tasks(folder: Folder) -> dict[str, Script]:
    """Returns the commands that each nox session may run. The noxfile is parsed, never imported."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(folder.text("noxfile.py"))
    # The parser reports very deep nesting as a MemoryError.
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return {}
    functions = {node.name: node for node in module.body if isinstance(node, ast.FunctionDef)}
    found = {}
    for function in functions.values():
        name = _session_name(function)
        if name:
            lines = _session_lines(function)
            for node in ast.walk(function):
                if isinstance(node, ast.Name) and node.id in functions:
                    lines += _session_lines(functions[node.id])
            found[name] = Script("\n".join(lines), folder.path("noxfile.py"))
    return found


def _session_name(function: ast.FunctionDef) -> str:
    for decorator in function.decorator_list:
        keywords = []
        if isinstance(decorator, ast.Call):
            keywords = decorator.keywords
            decorator = decorator.func
        if "session" not in (getattr(decorator, "attr", ""), getattr(decorator, "id", "")):
            continue
        for keyword in keywords:
            if keyword.arg == "name" and isinstance(keyword.value, ast.Constant):
                return str(keyword.value.value)
        return function.name
    return ""


def _session_lines(function: ast.FunctionDef) -> list[str]:
    lists = {}
    for node in ast.walk(function):
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            lists[node.targets[0].id] = node.value
    lines = []
    for node in ast.walk(function):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            words = [word for argument in node.args for word in _argument_words(argument, lists)]
            if node.func.attr == "run":
                lines.append(shlex.join(words))
            elif node.func.attr == "notify":
                lines.append(shlex.join(["nox", "-s", *words[:1]]))
    return lines


def _argument_words(argument: ast.expr, lists: dict[str, ast.expr]) -> list[str]:
    if isinstance(argument, ast.Constant):
        return [str(argument.value)]
    if isinstance(argument, ast.Starred):
        value = argument.value
        if isinstance(value, ast.Name):
            value = lists.get(value.id, value)
        if isinstance(value, ast.BoolOp):
            value = value.values[-1]
        if isinstance(value, ast.Attribute) and value.attr == "posargs":
            return []
        if isinstance(value, ast.List | ast.Tuple):
            return [word for element in value.elts for word in _argument_words(element, {})]
    return [UNKNOWN]


def hatch_tasks(folder: Folder) -> dict[str, Script]:
    """Returns hatch's scripts, named as `hatch run` takes them."""
    source = "hatch.toml"
    environments = table(folder.toml(source), "envs")
    if not environments:
        source = "pyproject.toml"
        environments = folder.tool_settings("hatch", "envs")
    found = {}
    for environment, settings in environments.items():
        if environment.startswith("hatch-"):
            continue
        prefix = f"{environment}:"
        if environment == "default":
            prefix = ""
        scripts = table(settings, "scripts")
        for name, value in scripts.items():
            lines = [_call(line, set(scripts) - {name}, f"hatch run {prefix}") for line in strings(value)]
            text = re.sub(r"\{args(?::([^{}]*))?\}", lambda match: match[1] or "", "\n".join(lines))
            text = re.sub(r"(?<!\$)\{[^{}]*\}", UNKNOWN, text)
            found[prefix + name] = Script(text, folder.path(source))
    return found


def pdm_tasks(folder: Folder) -> dict[str, Script]:
    """Returns PDM's scripts."""
    return _table_tasks(folder, folder.tool_settings("pdm", "scripts"), "pdm run ")


def poe_tasks(folder: Folder) -> dict[str, Script]:
    """Returns Poe's tasks."""
    return _table_tasks(folder, folder.tool_settings("poe", "tasks"), "poe ")


def taskipy_tasks(folder: Folder) -> dict[str, Script]:
    """Returns taskipy's tasks."""
    return _table_tasks(folder, folder.tool_settings("taskipy", "tasks"), "task ")


def _table_tasks(folder: Folder, tasks: dict[str, Any], runner: str) -> dict[str, Script]:
    found = {}
    for name, value in tasks.items():
        settings = table(value)
        others = set(tasks) - {name}
        lines = [runner + other for other in (f"pre_{name}", f"post_{name}") if other in tasks]
        lines += [runner + other for other in strings(settings.get("deps"))]
        for step in items(settings.get("composite") or settings.get("sequence") or value):
            if isinstance(step, str) and step is not value:
                lines.append(_call(step, others, runner))
            else:
                command = table(step).get("cmd") or table(step).get("shell") or step
                lines.append(string(command) or shlex.join(strings(command)))
                lines += [runner + other for other in strings(table(step).get("ref"))]
        text = re.sub(r"\{args(?::([^{}]*))?\}", lambda match: match[1] or "", "\n".join(lines))
        found[name] = Script(text, folder.path("pyproject.toml"))
    return found


def _call(line: str, tasks: Collection[str], runner: str) -> str:
    """Returns a line of a task, as a call through the runner if it starts with another task's name."""
    line = line.removeprefix("- ")
    if line.partition(" ")[0] in tasks:
        return runner + line
    return line
