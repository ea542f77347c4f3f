"""Reads the commands of a GitHub Actions or GitLab CI file, and whether each can fail the run."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import yaml

_NEVER = re.compile(r"(\$\{\{\s*)?(false|0)\b(\s*&&.*)?\s*(\}\})?|.*&&\s*false\s*(\}\})?", re.IGNORECASE)
_ALWAYS = re.compile(r"(\$\{\{\s*)?(true|yes)\s*(\}\})?", re.IGNORECASE)
_IGNORES_FAILURE = re.compile(r"\|\|\s*(true\b|:(\s|$)|exit 0|echo\b(?!.*\bexit\b))|;\s*(true|exit 0)\s*$|--exit-zero")
_MOST_CHARACTERS = 200_000
# Aliases can make a small file stand for very many commands.
_MOST_COMMANDS = 5_000


class Command(NamedTuple):
    """One line of a step's script, or the action that a step uses."""

    text: str
    line: int
    # Why it cannot fail the run. Empty if it can.
    excuse: str


def commands_in(text: str | None) -> list[Command] | None:
    """None if the file cannot be read."""
    if len(text or "") > _MOST_CHARACTERS:
        return None
    try:
        top = _mapping(yaml.compose(text or "", yaml.SafeLoader))
    except (yaml.YAMLError, RecursionError):
        return None
    commands = _github_commands(top) if "jobs" in top else _gitlab_commands(top)
    return list(islice(commands, _MOST_COMMANDS))


def _github_commands(top: dict[str, yaml.Node]) -> Iterator[Command]:
    triggers = set(_mapping(top.get("on"))) or {_scalar(node) for node in _items(top.get("on"))}
    file_excuse = "a manual trigger" if triggers == {"workflow_dispatch"} else ""
    for job in map(_mapping, _mapping(top["jobs"]).values()):
        for step in [job, *map(_mapping, _items(job.get("steps")))]:
            excuse = file_excuse or _excuse(job) or _excuse(step)
            for key in ("run", "uses"):
                if key in step:
                    yield from _script_commands(step[key], excuse)


def _gitlab_commands(top: dict[str, yaml.Node]) -> Iterator[Command]:
    for job in map(_mapping, top.values()):
        for script in _items(job.get("script")):
            yield from _script_commands(script, _excuse(job))


def _excuse(settings: dict[str, yaml.Node]) -> str:
    for key in ("continue-on-error", "allow_failure"):
        if _ALWAYS.fullmatch(_scalar(settings.get(key))):
            return f"`{key}`"
    if _NEVER.fullmatch(_scalar(settings.get("if"))):
        return "`if: false`"
    if _scalar(settings.get("when")) in ("manual", "never"):
        return f"`when: {_scalar(settings['when'])}`"
    return ""


def _script_commands(script: yaml.Node, excuse: str) -> Iterator[Command]:
    text = _scalar(script).replace("\\\n", " ")
    lines = [" ".join(re.sub(r"(^|\s)#.*", "", line).split()) for line in text.splitlines()]
    lines = [line for line in lines if line]
    # Without `-e`, only the last command decides, unless the script looks at the status itself.
    has_errors_off = False
    for index, line in enumerate(lines):
        if re.match(r"set [+-]e", line):
            has_errors_off = line.startswith("set +e") and "$?" not in text
        reason = excuse
        if ignored := _IGNORES_FAILURE.search(line):
            reason = f"`{ignored[0].strip()}`"
            line = line[: ignored.start()].strip()
        elif has_errors_off and index < len(lines) - 1:
            reason = "`set +e`"
        yield Command(line, script.start_mark.line + 1, reason)


def _mapping(node: yaml.Node | None) -> dict[str, yaml.Node]:
    if isinstance(node, yaml.MappingNode):
        return {_scalar(key): value for key, value in node.value}
    return {}


def _items(node: yaml.Node | None) -> list[yaml.Node]:
    if isinstance(node, yaml.SequenceNode):
        return list(node.value)
    if node is None:
        return []
    return [node]


def _scalar(node: yaml.Node | None) -> str:
    if isinstance(node, yaml.ScalarNode):
        return str(node.value).strip()
    return ""
