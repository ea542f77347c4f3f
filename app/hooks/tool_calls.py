"""Finds the files that an agent's tool call is about to write."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from gatedeck.domain import api

_PATH_KEYS = ("file_path", "notebook_path", "path", "target_file", "filePath")
_FOLDER_KEYS = ("dir_path", "working_directory", "workdir")
_PATCHED = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$"
_HERE_DOCUMENT = r"""(?ms)<<-?\s*['"]?(\w+)['"]?([^\n]*\n).*?^\s*\1$"""
_LONGEST_COMMAND = 20_000
# A comment, a redirection, what ends a command, or a word with its quotes. shlex cannot tell ">" from a bare >.
_TOKEN = r"""(?s)#[^\n]*|[\d&]?[<>]+[&|]?|[;&|()\n]|(?:[^\s;&|()<>'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+"""


def _simple_commands(line: str) -> Iterator[tuple[list[str], list[str]]]:
    """Splits a shell line into commands. Yields the words of each, and the files that its output goes to."""
    import shlex

    words: list[str] = []
    outputs: list[str] = []
    redirection = ""
    # Drop the bodies of here-documents, and join continued lines.
    line = re.sub(_HERE_DOCUMENT, r"\2", line).replace("\\\n", " ")
    for token in (*re.findall(_TOKEN, line), ";"):
        if token in ";&|()\n":
            yield words, outputs
            words, outputs = [], []
        elif re.fullmatch(r"[\d&]?[<>]+[&|]?", token):
            redirection = token
        elif token[0] != "#":
            word = "".join(shlex.split(token))
            if not redirection:
                words.append(word)
            elif redirection.endswith((">", "|")):
                outputs.append(word)
            redirection = ""


def _touched_by(words: list[str]) -> tuple[list[str], list[str]]:
    """Returns the files that a command writes, and those that it removes."""
    if words[:2] in (["git", "rm"], ["git", "mv"]):
        words = words[1:]
    program, *arguments = words
    paths = [word for word in arguments if not word.startswith("-")]
    if program == "sed" and any(word.startswith(("-i", "--in-place")) for word in arguments):
        return paths[1:], []
    if program in ("cp", "mv"):
        if "-t" in arguments:
            at = arguments.index("-t")
            target = arguments[at + 1 : at + 2]
            sources = [word for word in arguments[:at] + arguments[at + 2 :] if not word.startswith("-")]
        else:
            target, sources = paths[-1:], paths[:-1]
        if program == "mv":
            return target, sources
        return target, []
    if program == "tee":
        return paths, []
    if program == "rm" and "--cached" not in arguments:
        return [], paths
    return [], []


def _shell_writes(line: str) -> tuple[list[str], list[str]]:
    """Returns the files that a shell line writes, and those that it removes.

    It knows only the plain cases: redirections, `tee`, `cp`, `mv`, `sed -i` and `rm`. It stops at the first `cd`.
    """
    if not re.search(r">|\b(tee|cp|mv|sed|rm)\b", line) or len(line) >= _LONGEST_COMMAND:
        return [], []
    written: list[str] = []
    removed: list[str] = []
    for words, outputs in _simple_commands(line):
        if words[:1] in (["cd"], ["pushd"]):
            break
        writes, removals = _touched_by(words or [""])
        written += outputs + writes
        removed += removals
    return written, removed


def calls_gatedeck(arguments: Any) -> bool:
    return bool(re.search(r"gatedeck\b[^;&|]{,500}\b(start|next|ask)\b", str(arguments)[:_LONGEST_COMMAND]))


def _is_shell_tool(tool: str) -> bool:
    # An agent that runs another's hooks may use the other's names for its tools, so every vendor's names count.
    names = [name.lower() for vendor in api.all_vendors() for name in vendor.shell_tools + vendor.other_shell_tools]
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
    line = fields.get("command")
    if _is_shell_tool(tool) and isinstance(line, str):
        folder = os.path.join(folder, next((str(fields[key]) for key in _FOLDER_KEYS if fields.get(key)), ""))
        patched = []
        if line.startswith("apply_patch"):
            patched = re.findall(_PATCHED, line)
        written, removed = _shell_writes(line)
        return api.Writes(absolute(patched), absolute(written), absolute(removed))
    if not _is_edit_tool(tool) or fields.get("command") == "view":
        return api.Writes()
    named = absolute([fields.get("file_path")])
    if _searches_for_its_file(tool) and fields.get("old_string") and named:
        if os.path.isabs(fields["file_path"]) or os.path.exists(named[0]):
            return api.Writes(named)
        return api.Writes(named, edited_tail=os.path.normpath(fields["file_path"]))
    paths = [fields.get(key) for key in _PATH_KEYS]
    for key in ("files", "replacements"):
        if isinstance(fields.get(key), list):
            paths += [one.get("filePath") if isinstance(one, dict) else one for one in fields[key]]
    for key in ("command", "input", "patch", "patchText"):
        patch = fields.get(key)
        if isinstance(patch, str):
            paths += re.findall(_PATCHED, patch)
    return api.Writes(absolute(paths))
