"""Reads tox's environments, from INI or TOML settings, as shell scripts."""

import re
import shlex
from collections.abc import Sequence
from typing import Any

from gatedeck.domain.toolchains.folder import Folder, items, parse_ini, string, strings, table
from gatedeck.domain.toolchains.shell import UNKNOWN, Script, option_values

_INTERPRETER = re.compile(r"(?<![^-])(py\d[\d.]*t?|py3|3\.\d+t?)(?![^-])")
_CONDITION = re.compile(r"([\w.,!{} -]+):\s+(.*)")
_MAX_ENVIRONMENTS = 200


def tasks(folder: Folder) -> dict[str, Script]:
    """Returns each environment's commands. `py`, the interpreter at hand, stands for every version of Python."""
    ini_files = {name: folder.ini(name) for name in ("tox.ini", "setup.cfg")}
    ini_files["pyproject.toml"] = parse_ini(string(folder.tool_settings("tox").get("legacy_tox_ini")))
    for name, sections in ini_files.items():
        if any(section.startswith("testenv") for section in sections):
            return {env: Script(text, folder.path(name)) for env, text in _ini_tasks(sections).items()}
    name = "tox.toml"
    settings = folder.toml(name)
    if not settings:
        name = "pyproject.toml"
        settings = folder.tool_settings("tox")
    return {env: Script(text, folder.path(name)) for env, text in _toml_tasks(settings).items()}


def for_any_interpreter(environment: str) -> str:
    """Returns an environment's name with `py` in place of a version of Python."""
    return _INTERPRETER.sub("py", environment)


def needs_splitting(words: Sequence[str]) -> bool:
    """Tells whether a tox command runs several environments, or names a version of Python."""
    selected = ",".join(option_values(words, "-e", "-f")).split(",")
    return len(selected) > 1 or any(not name or for_any_interpreter(name) != name for name in selected)


def _toml_tasks(settings: dict[str, Any]) -> dict[str, str]:
    if not settings:
        return {}
    base = table(settings, "env_run_base")
    found = {}
    for name in ("py", *table(settings, "env")):
        lines = []
        for command in items((base | table(settings, "env", name)).get("commands")):
            words = []
            for word in items(command):
                words += strings(word) + strings(table(word).get("default"))
            lines.append(shlex.join(filter(None, map(_substitute, words))))
        found[name] = "\n".join(lines)
    return found


def _ini_tasks(sections: dict[str, Any]) -> dict[str, str]:
    core = table(sections, "tox") or table(sections, "tox:tox")
    listed = _expand_names(string(core.get("envlist") or core.get("env_list")))
    own_sections: dict[str, Any] = {}
    for section, settings in sections.items():
        if section.startswith("testenv:"):
            own_sections |= dict.fromkeys(_expand_names(section.removeprefix("testenv:")), settings)
    found: dict[str, str] = {}
    for name in ("py", *map(for_any_interpreter, listed), *own_sections):
        commands = string((table(sections, "testenv") | own_sections.get(name, {})).get("commands"))
        commands = re.sub(
            r"\{\[([^\]]+)\](\w+)\}", lambda match: string(table(sections, match[1]).get(match[2])), commands
        )
        lines = [_for_environment(line, name) for line in commands.replace("\\\n", " ").split("\n")]
        found[name] = _substitute("\n".join(lines))
    return found


def _for_environment(line: str, environment: str) -> str:
    """Returns a line less its condition, or nothing if the environment's factors do not meet it."""
    condition = _CONDITION.fullmatch(line)
    if not condition:
        return line.removeprefix("- ")
    factors = environment.split("-")
    for alternative in _expand_names(condition[1]):
        if all((factor.lstrip("!") in factors) != factor.startswith("!") for factor in alternative.split("-")):
            return condition[2]
    return ""


def _expand_names(text: str) -> list[str]:
    """Returns the names in a list such as `py{311,312}-tests, lint`."""
    pending = re.findall(r"(?:\{[^{}]*\}|[^\s,{}])+", re.sub(r"#.*", "", text))
    names: list[str] = []
    while pending and len(names) < _MAX_ENVIRONMENTS:
        name = pending.pop(0)
        group = re.search(r"\{([^{}]*)\}", name)
        if group:
            # The first version of a range such as `310-314` stands for all of it.
            choices = [re.sub(r"^(\d+)-\d*$", r"\1", choice.strip()) for choice in group[1].split(",")]
            pending[:0] = [name[: group.start()] + choice + name[group.end() :] for choice in choices]
        else:
            names.append(name)
    return names


def _substitute(text: str) -> str:
    def value(match: re.Match[str]) -> str:
        key, _, default = match[1].partition(":")
        if key == "posargs":
            return default
        if key == "env":
            return default.partition(":")[2]
        known = {"envpython": "python", "toxinidir": ".", "toxroot": ".", "/": "/"}
        return known.get(key.replace("_", ""), "$UNKNOWN")

    for _ in range(3):
        text = re.sub(r"\{([^{}]*)\}", value, text)
    return text.replace("$UNKNOWN", UNKNOWN)
