"""This module finds the files that an agent's tool call is about to write."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from gatedeck.domain import api

_PATH_KEYS = ("file_path", "notebook_path", "path", "target_file")
_PATCHED = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$"
_HERE_DOCUMENT = r"""(?ms)<<-?\s*['"]?(\w+)['"]?([^\n]*\n).*?^\s*\1$"""
_LONGEST_COMMAND = 20_000
# A comment, a redirection, what ends a command, or a word with its quotes. shlex cannot tell ">" from a bare >.
_TOKEN = r"""(?s)#[^\n]*|[\d&]?[<>]+[&|]?|[;&|()\n]|(?:[^\s;&|()<>'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+"""


def _simple_commands(line: str) -> Iterator[tuple[list[str], list[str]]]:
    """Each with its words, and the files that its output goes to."""
    import shlex

    words: list[str] = []
    outputs: list[str] = []
    redirection = ""
    for token in (*re.findall(_TOKEN, re.sub(_HERE_DOCUMENT, r"\2", line).replace("\\\n", " ")), ";"):
        if token in ";&|()\n":
            yield words, outputs
            words, outputs = [], []
        elif re.fullmatch(r"[\d&]?[<>]+[&|]?", token):
            redirection = token
        elif token[0] != "#":
            (words if not redirection else outputs if redirection[-1] in ">|" else []).append(
                "".join(shlex.split(token))
            )
            redirection = ""


def _touched_by(words: list[str]) -> tuple[list[str], list[str]]:
    """The files that a command writes, and those that it removes."""
    program, *rest = words[1:] if words[:2] in (["git", "rm"], ["git", "mv"]) else words
    paths = [word for word in rest if not word.startswith("-")]
    if program == "sed" and any(word.startswith(("-i", "--in-place")) for word in rest):
        return paths[1:], []
    if program in ("cp", "mv"):
        target, sources = (paths[:1], paths[1:]) if "-t" in rest else (paths[-1:], paths[:-1])
        return target, sources if program == "mv" else []
    return paths if program == "tee" else [], paths if program == "rm" and "--cached" not in rest else []


def _shell_writes(line: str) -> tuple[list[str], list[str]]:
    """The plain cases only: redirections, `tee`, `cp`, `mv`, `sed -i` and `rm`, up to any `cd`."""
    written: list[str] = []
    removed: list[str] = []
    could_write = re.search(r">|\b(tee|cp|mv|sed|rm)\b", line) and len(line) < _LONGEST_COMMAND
    for words, outputs in _simple_commands(line) if could_write else ():
        if words[:1] in (["cd"], ["pushd"]):
            break
        writes, removals = _touched_by(words or [""])
        written, removed = written + outputs + writes, removed + removals
    return written, removed


def calls_gatedeck(arguments: Any) -> bool:
    return bool(re.search(r"gatedeck\b[^;&|]{,500}\b(start|next|ask)\b", str(arguments)[:_LONGEST_COMMAND]))


def _is_shell_tool(tool: str) -> bool:
    # An agent that runs another's hooks may use the other's names for its tools, so every vendor's names count.
    names = [name.lower() for vendor in api.all_vendors() for name in vendor.shell_tools]
    return tool.lower() in names


def _is_edit_tool(tool: str) -> bool:
    names = [name.lower() for vendor in api.all_vendors() for name in vendor.edit_tools + vendor.other_edit_tools]
    return tool.lower() in names


def _searches_for_its_file(tool: str) -> bool:
    return any(tool in vendor.searching_edit_tools for vendor in api.all_vendors())


def writes_of(tool: str, arguments: Any, folder: str) -> api.Writes:
    """Returns what a call of a tool in `folder` is about to write or remove."""

    def absolute(paths: Sequence[object]) -> list[str]:
        return [os.path.join(folder, path) for path in paths if isinstance(path, str) and path and path.isprintable()]

    if isinstance(arguments, str):
        with suppress(ValueError):
            arguments = json.loads(arguments)
    fields = arguments
    if not isinstance(fields, dict):
        fields = {"command": arguments}
    if _is_shell_tool(tool) and isinstance(line := fields.get("command"), str):
        folder = os.path.join(folder, str(fields.get("dir_path") or fields.get("working_directory") or ""))
        patched = []
        if line.startswith("apply_patch"):
            patched = re.findall(_PATCHED, line)
        written, removed = _shell_writes(line)
        return api.Writes(absolute(patched), absolute(written), absolute(removed))
    if not _is_edit_tool(tool) or fields.get("command") == "view":
        return api.Writes()
    if _searches_for_its_file(tool) and fields.get("old_string") and (named := absolute([fields.get("file_path")])):
        if os.path.isabs(fields["file_path"]) or os.path.exists(named[0]):
            return api.Writes(named)
        return api.Writes(named, edited_tail=os.path.normpath(fields["file_path"]))
    paths = [fields.get(key) for key in _PATH_KEYS]
    for key in ("command", "input", "patch"):
        if isinstance(patch := fields.get(key), str):
            paths += re.findall(_PATCHED, patch)
    return api.Writes(absolute(paths))
