"""Reads the targets of a Makefile as shell scripts."""

import re

from gatedeck.domain.toolchains.folder import Folder
from gatedeck.domain.toolchains.shell import UNKNOWN, Script

_ASSIGNMENT = re.compile(r"(?:(?:export|override)\s+)*([\w.-]+)\s*([:?+!]*)=\s*(.*)")
_RULE = re.compile(r"([^:=\t#][^:=#]*)::?(?!=)([^;#]*)(?:;(.*))?")
_INNERMOST_REFERENCE = re.compile(r"\$\(([^()$]*)\)|\$\{([^{}$]*)\}")
_MAX_PASSES = 10
_MAX_LINE_LENGTH = 10_000
# Holds the place of a dollar sign that make passes on to the shell.
_DOLLAR = "\0"


def tasks(folder: Folder) -> dict[str, Script]:
    """Returns each target's recipe, after calls to its prerequisites. The default target's name is empty."""
    name = folder.first("GNUmakefile", "makefile", "Makefile")
    variables = {"MAKE": "make", "CURDIR": "."}
    recipes: dict[str, list[str]] = {}
    targets: list[str] = []
    for line in _lines(folder, name):
        if line.startswith("\t"):
            for target in targets:
                recipes[target].append(line)
        elif assignment := _ASSIGNMENT.fullmatch(line.partition("#")[0].strip()):
            _assign(variables, *assignment.groups())
            targets = []
        elif rule := _RULE.match(line):
            targets = _expand(rule[1], variables).split()
            for target in targets:
                recipe = recipes.setdefault(target, [])
                if "=" not in rule[2]:
                    recipe += [f"make {prerequisite}" for prerequisite in _expand(rule[2], variables).split()]
                recipe.append(rule[3] or "")

    found = {}
    for target, recipe in recipes.items():
        if not target.startswith(".") or "/" in target:
            # Each line runs in a shell of its own, so a `cd` ends with its line.
            lines = [_expand(line.replace("$@", target), variables).strip().lstrip("@+-") for line in recipe]
            found[target] = Script("".join(f"( {line}\n)\n" for line in lines), folder.path(name))
    default = variables.get(".DEFAULT_GOAL") or next(iter(found), "")
    if default in found:
        found[""] = found[default]
    return found


def pattern_rules(targets: dict[str, Script], target: str) -> list[Script]:
    """Returns the recipes of rules such as `test-%` that match a target."""
    found = []
    for pattern, script in targets.items():
        prefix, percent, suffix = pattern.partition("%")
        if percent and prefix and target.startswith(prefix) and target.endswith(suffix):
            found.append(script)
    return found


def _lines(folder: Folder, name: str) -> list[str]:
    """Returns a Makefile's logical lines, with those of the files that it includes."""
    text = folder.text(name)
    for names in re.findall(r"^-?include +(.*)", text, re.MULTILINE):
        text += "".join("\n" + folder.text(included) for included in names.split())
    text = re.sub(r"\\\n\s*", " ", text)
    # A multi-line variable becomes an ordinary one.
    definition = re.compile(r"^define +([\w.-]+)[^\n]*\n(.*?)^endef", re.MULTILINE | re.DOTALL)
    text = definition.sub(lambda match: f"{match[1]} = " + re.sub(r"\n\s*@?", "; ", "\n" + match[2])[1:], text)
    return text.split("\n")


def _assign(variables: dict[str, str], name: str, operator: str, value: str) -> None:
    if operator == "+":
        variables[name] = f"{variables.get(name, '')} {value}"
    elif operator != "?" or name not in variables:
        variables[name] = value


def _expand(text: str, variables: dict[str, str]) -> str:
    def value(match: re.Match[str]) -> str:
        reference = match[1] or match[2] or ""
        function, _, argument = reference.partition(" ")
        if function == "call":
            return variables.get(argument.partition(",")[0].strip(), "")
        if function == "shell":
            return f"{_DOLLAR}({argument})"
        if argument or ":" in reference:
            return UNKNOWN.replace("$", _DOLLAR)
        known = variables.get(reference)
        # A program that make has to search for is still recognised by the variable's name.
        if known is not None and not re.match(r"\$\((shell|or|if) ", known):
            return known
        if re.search(r"ARGS|FLAGS|OPTS|OPTIONS", reference):
            return ""
        return f"{_DOLLAR}{{{reference}}}"

    for _ in range(_MAX_PASSES):
        text = _INNERMOST_REFERENCE.sub(value, text.replace("$$", _DOLLAR))[:_MAX_LINE_LENGTH]
    return text.replace(_DOLLAR, "$")
