"""Which files an agent's tool call is about to write."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from gatedeck.domain.agents.edit_hook import Writes

_EDITORS = (
    *("write", "edit", "multiedit", "notebookedit", "delete", "strreplace"),
    *("write_file", "replace", "create", "str_replace_editor", "apply_patch"),
)
_SHELLS = ("bash", "shell", "run_shell_command")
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


def writes_of(tool: str, arguments: Any, folder: str) -> Writes:
    def absolute(paths: Sequence[object]) -> list[str]:
        return [os.path.join(folder, path) for path in paths if isinstance(path, str) and path and path.isprintable()]

    if isinstance(arguments, str):
        with suppress(ValueError):
            arguments = json.loads(arguments)
    fields = arguments if isinstance(arguments, dict) else {"command": arguments}
    if tool.lower() in _SHELLS and isinstance(line := fields.get("command"), str):
        folder = os.path.join(folder, str(fields.get("dir_path") or fields.get("working_directory") or ""))
        patched = re.findall(_PATCHED, line) if line.startswith("apply_patch") else []
        written, removed = _shell_writes(line)
        return Writes(absolute(patched), absolute(written), absolute(removed))
    if tool.lower() not in _EDITORS or fields.get("command") == "view":
        return Writes()
    # Gemini's `replace` looks for a file that is not where it was said to be.
    if tool == "replace" and fields.get("old_string") and (named := absolute([fields.get("file_path")])):
        is_lost = not os.path.isabs(fields["file_path"]) and not os.path.exists(named[0])
        return Writes(named, edited_tail=os.path.normpath(fields["file_path"]) if is_lost else "")
    patches = (text for key in ("command", "input", "patch") if isinstance(text := fields.get(key), str))
    return Writes(
        absolute([*map(fields.get, _PATH_KEYS), *(p for text in patches for p in re.findall(_PATCHED, text))])
    )
