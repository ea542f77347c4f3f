"""Reads pre-commit's hooks as shell scripts."""

import re
import shlex
from typing import Any

from gatedeck.domain.toolchains.folder import Folder, items, string, strings, table
from gatedeck.domain.toolchains.shell import Script

CONFIG = ".pre-commit-config.yaml"

# What the hooks of other repositories run, since the settings only name them.
_ENTRIES = {
    "ruff": "ruff check",
    "ruff-check": "ruff check",
    "ruff-format": "ruff format",
    "black": "black",
    "black-jupyter": "black",
    "isort": "isort",
    "flake8": "flake8",
    "pylint": "pylint",
    "mypy": "mypy",
    "pyright": "pyright",
    "codespell": "codespell",
}
_READ_ONLY_HOOK = re.compile(r"check-.*|detect-.*|debug-statements|validate-.*|shellcheck|yamllint|actionlint")
# Any other hook may be a fixer, so it is written as a command that is known to be one.
_POSSIBLE_FIXER = "unknown-hook --fix"


def tasks(folder: Folder) -> dict[str, Script]:
    """Returns what each hook runs, by its id. The task with the empty name runs them all."""
    texts: dict[str, str] = {}
    for _, hook in _hooks(folder):
        name = string(hook.get("id"))
        texts[name] = texts.get(name, "") + _command(hook) + "\n"
    if texts:
        texts[""] = "\n".join(f"pre-commit run {shlex.quote(name)} --all-files" for name in texts if name)
    return {name: Script(text, folder.path(CONFIG)) for name, text in texts.items()}


def pinned_version(folder: Folder, tool: str) -> str:
    """Returns the version of a tool that the hooks use, or an empty string."""
    for repository, hook in _hooks(folder):
        if _ENTRIES.get(string(hook.get("id")), "").partition(" ")[0] == tool:
            revision = string(repository.get("rev"))
            # A revision that is frozen to a commit has its version in a comment.
            frozen = re.search(re.escape(revision) + r"['\"]? +# *(?:frozen: *)?(\S+)", folder.text(CONFIG))
            if frozen and len(revision) == 40:
                revision = frozen[1]
            if re.fullmatch(r"v?\d+(\.\d+)+", revision):
                return revision.removeprefix("v")
    return ""


def _hooks(folder: Folder) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    found = []
    for repository in items(folder.yaml(CONFIG).get("repos")):
        for hook in items(table(repository).get("hooks")):
            stages = strings(table(hook).get("stages"))
            if not stages or {"commit", "pre-commit"}.intersection(stages):
                found.append((table(repository), table(hook)))
    return found


def _command(hook: dict[str, Any]) -> str:
    name = string(hook.get("id"))
    arguments = shlex.join(strings(hook.get("args")))
    if hook.get("language") in ("pygrep", "fail"):
        return "true"
    entry = string(hook.get("entry")).strip() or _ENTRIES.get(name)
    if entry and hook.get("pass_filenames") == "false":
        return f"{entry} {arguments}"
    if entry:
        return f"{entry} {arguments} {_paths(hook)}"
    if _READ_ONLY_HOOK.fullmatch(name):
        return f"{name} {arguments}"
    return _POSSIBLE_FIXER


def _paths(hook: dict[str, Any]) -> str:
    """Returns the folders that a pattern such as `^(src|tests)/` selects, or else the whole project."""
    match = re.fullmatch(r"\^\(?([\w/|-]+)\)?/?(\.\*.*)?", string(hook.get("files")))
    if match:
        return match[1].replace("|", " ")
    return "."
