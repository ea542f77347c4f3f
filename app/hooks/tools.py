"""Which files an agent's tool call is about to write."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

from ...domain.actions.supervising import Writes

_EDITORS = (
    *("write", "edit", "multiedit", "notebookedit", "delete", "strreplace"),
    *("write_file", "replace", "create", "str_replace_editor", "apply_patch"),
)
_SHELLS = ("bash", "shell", "run_shell_command")
_PATH_KEYS = ("file_path", "notebook_path", "path", "target_file")
_PATCHED = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$"
_HERE_DOCUMENT = r"""(?ms)<<-?\s*['"]?(\w+)['"]?([^\n]*\n).*?^\s*\1$"""
_LONGEST_COMMAND = 20_000


def _simple_commands(line: str) -> Iterator[list[str]]:
    import shlex

    lexer = shlex.shlex(re.sub(_HERE_DOCUMENT, r"\2", line), posix=True, punctuation_chars=";&|<>()\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t", True, ""
    words: list[str] = []
    with suppress(ValueError):
        for word in lexer:
            if word.strip(";&|()\n"):
                words.append(word)
            elif words:
                yield words
                words = []
        yield from [words] if words else ()


def _shell_writes(line: str) -> tuple[list[str], list[str]]:
    """The plain cases only: redirections, `tee`, `cp`, `mv`, `sed -i` and `rm`, up to any `cd`."""
    written, removed = [], []
    could_write = re.search(r">|\b(tee|cp|mv|sed|rm)\b", line) and len(line) < _LONGEST_COMMAND
    for words in _simple_commands(line) if could_write else ():
        if words[0] in ("cd", "pushd"):
            break
        written += [path for sign, path in pairwise(words) if sign in (">", ">>", "&>")]
        end = next((index for index, word in enumerate(words) if not word.strip("<>&")), len(words))
        paths = [word for word in words[1:end] if not word.startswith("-")]
        is_in_place = words[0] == "sed" and any(word.startswith(("-i", "--in-place")) for word in words)
        written += paths if words[0] == "tee" else paths[-1:] if is_in_place or words[0] in ("cp", "mv") else []
        removed += paths if words[0] == "rm" else paths[:-1] if words[0] == "mv" else []
    return written, removed


def writes_of(tool: str, arguments: Any, folder: str) -> Writes:
    def absolute(paths: Sequence[object]) -> list[str]:
        return [os.path.join(folder, path) for path in paths if isinstance(path, str) and path and "\0" not in path]

    if isinstance(arguments, str):
        with suppress(ValueError):
            arguments = json.loads(arguments)
    fields = arguments if isinstance(arguments, dict) else {"command": arguments}
    if tool.lower() in _SHELLS and isinstance(line := fields.get("command"), str):
        folder = os.path.join(folder, str(fields.get("dir_path") or fields.get("working_directory") or ""))
        patched = re.findall(_PATCHED, line) if line.startswith("apply_patch") else []
        return Writes(absolute(patched), *map(absolute, _shell_writes(line)))
    if tool.lower() not in _EDITORS or fields.get("command") == "view":
        return Writes()
    patches = (text for key in ("command", "input", "patch") if isinstance(text := fields.get(key), str))
    return Writes(
        absolute([*map(fields.get, _PATH_KEYS), *(p for text in patches for p in re.findall(_PATCHED, text))])
    )
