"""Finds where a Python project declares its dependencies, and which of them CI installs."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from gatedeck.domain.toolchains.folder import Folder, items, string, strings, table
from gatedeck.domain.toolchains.launchers import innermost, program
from gatedeck.domain.toolchains.shell import Command, is_unresolved, operands, option_values

_REQUIREMENTS_FILE = re.compile(r"(tests?/)?[\w-]*requirements[\w-]*\.txt|requirements/[\w-]+\.txt")
_USUAL_NAME = re.compile(r"(?<![a-z])(tests?|testing|dev)(?![a-z])")
_PIP_OPTIONS = """-r --requirement -c --constraint --group --python -i --index-url -f --extra-index-url --only-binary
    --no-binary --upgrade-strategy --resolution"""


class Source(NamedTuple):
    """Something to install."""

    kind: str
    """One of `group`, `extra`, `file`, `package` and `flag`."""
    name: str


def declared(folder: Folder) -> dict[Source, set[str]]:
    """Returns the packages in each group, extra and requirements file. The project's own are the unnamed extra."""
    pyproject = folder.toml("pyproject.toml")
    project = table(pyproject, "project")
    poetry = folder.tool_settings("poetry")
    found = {Source("extra", ""): _names([*strings(project.get("dependencies")), *table(poetry, "dependencies")])}
    groups = table(pyproject, "dependency-groups") | folder.tool_settings("pdm", "dev-dependencies")
    for name in groups:
        found[Source("group", name)] = _group_names(groups, name, set())
    for name, group in table(poetry, "group").items():
        found[Source("group", name)] = _names(list(table(group, "dependencies")))
    legacy = [*strings(folder.tool_settings("uv").get("dev-dependencies")), *table(poetry, "dev-dependencies")]
    if legacy:
        found.setdefault(Source("group", "dev"), set()).update(_names(legacy))
    for name, requirements in table(project, "optional-dependencies").items():
        found[Source("extra", name)] = _names(strings(requirements))
    for name, text in table(folder.ini("setup.cfg"), "options.extras_require").items():
        found[Source("extra", name)] = _names(text.split("\n"))
    for path in sorted(filter(_REQUIREMENTS_FILE.fullmatch, folder.files)):
        found[Source("file", path)] = _names(folder.text(path).split("\n"))
    return found


def provider(sources: dict[Source, set[str]], package: str) -> Source | None:
    """Returns the best place that declares a package: one with a usual name, and then the smallest."""
    matches = [source for source, packages in sources.items() if package in packages]
    matches.sort(key=lambda source: (source.name != "", not _USUAL_NAME.search(source.name), len(sources[source])))
    return next(iter(matches), None)


def installed_by(folder: Folder, commands: Sequence[Command]) -> list[Source]:
    """Returns what the commands of a CI job ask pip, uv, Poetry or PDM to install."""
    found = []
    for command in commands:
        words = list(command.words)
        inner = list(innermost(words))
        if program(words) == "uv" and words[1:2] == ["pip"]:
            inner = words[1:]
        elif program(words) in ("uv", "poetry", "pdm") and words[1:2] in (["run"], ["sync"], ["install"]):
            if inner != words:
                words = words[: len(words) - len(inner)]
            found += _manager_sources(words)
        if program(inner) == "pip" and inner[1:2] == ["install"]:
            found += _pip_sources(folder, inner[2:])
    return [source for source in found if not is_unresolved(source.name) and source.name.isprintable()]


def _manager_sources(words: list[str]) -> list[Source]:
    found = [Source("flag", word) for word in words if word in ("--all-extras", "--all-groups", "--all-packages")]
    groups = option_values(words, "--group", "--only-group", "-G")
    if program(words) == "uv":
        found += [Source("package", name) for name in option_values(words, "--with")]
    else:
        groups += option_values(words, "--with") + [word[2:] for word in words if word.startswith("-G")]
    found += [Source("group", name) for name in re.findall(r"[^, ]+", ",".join(groups))]
    extras = option_values(words, "--extra", "--extras", "-E")
    return found + [Source("extra", name) for name in re.findall(r"[^, ]+", ",".join(extras))]


def _pip_sources(folder: Folder, arguments: list[str]) -> list[Source]:
    found = [Source("file", path) for path in option_values(arguments, "-r", "--requirement") if folder.has(path)]
    found += [Source("group", name) for name in option_values(arguments, "--group")]
    for argument in operands(arguments, _PIP_OPTIONS.split()):
        project = re.fullmatch(r"\./?\[(.*)\]", argument)
        if project:
            found += [Source("extra", name.strip()) for name in project[1].split(",")]
        elif re.fullmatch(r"\w[\w.\[\],<>=~!*-]*", argument) and _names([argument]).isdisjoint(("pip", "uv", "wheel")):
            found.append(Source("package", argument))
    return found


def _group_names(groups: dict[str, Any], name: str, seen: set[str]) -> set[str]:
    seen.add(name)
    names = _names(strings(groups.get(name)))
    for entry in items(groups.get(name)):
        included = string(table(entry).get("include-group"))
        if included and included not in seen:
            names |= _group_names(groups, included, seen)
    return names


def _names(requirements: list[str]) -> set[str]:
    matches = [re.match(r"\s*(\w[\w.-]*)", requirement) for requirement in requirements]
    return {match[1].lower().replace("_", "-") for match in matches if match}
