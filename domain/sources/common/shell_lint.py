"""Finds the commands that would pass whatever they find."""

import re
from collections.abc import Iterable

from gatedeck.domain.model.definitions import Gate, Problem
from gatedeck.domain.text import one_line

# Matches a line continuation, a comment, an escaped character, or quoted text.
_NOT_CODE = r"""(?ms)\\\n|(?:^|(?<=\s))#[^\n]*|\\.|'[^']*+'|"(?:[^"\\]|\\.)*+["]"""
# Matches a line that reads the previous line's status: for a condition, a function's caller, or the script's end.
_READS_STATUS = r"(then|do|else|elif|esac)\b|[});]|(exit|return)$|.*\$\?"
_CONDITION = r"(\[|test|if|elif|while|until|for)\W|.*&& *(\{|exit\b|continue\b|break\b)"
_REMEDY = "end that line with `|| exit 1`"


def _placeholder(found: re.Match[str]) -> str:
    """Gives what replaces a match of `_NOT_CODE`. A quoted `$?` is kept, since it reads a status."""
    text = found[0]
    if text.startswith("#") or text == "\\\n":
        return " "
    if "$?" in text:
        return "$?"
    return "…"


def _statements(script: str) -> list[str]:
    """Gives a script's lines up to any here-document. It joins continued lines, and drops comments and quoted text."""
    code = re.sub(_NOT_CODE, _placeholder, script)
    code = re.sub(r"(&&|\|)[ \t]*\n", r"\1 ", code)
    before_here_document = re.split(r"(?<!<)<<(?!<)", code)[0]
    return [" ".join(line.split()) for line in before_here_document.splitlines() if line.strip()]


def _next_statement(lines: list[str], index: int) -> str:
    """Gives the line that follows, passing over `fi`. The end of the script counts as `exit`."""
    for later in range(index + 1, len(lines)):
        if lines[later] != "fi":
            return lines[later]
    return "exit"


def _lines_with_unread_status(lines: list[str]) -> Iterable[str]:
    for index, line in enumerate(lines):
        is_read_by_next = re.match(_READS_STATUS, _next_statement(lines, index))
        outside_tests = re.sub(r"\[\[ .*? \]\]", "", line)
        if not is_read_by_next and not re.search(r"\|\||; *(then|do)\b", outside_tests):
            yield line


def _severity(line: str) -> str:
    """Rates a line whose status nothing reads, and gives "" if it is harmless.

    A negation is an error, since it has no use at all. `a && b` is only a warning, since it may mean "if a, then b".
    """
    if re.match(_CONDITION, line):
        return ""
    if line.startswith("! "):
        return "error"
    if " && " in re.sub(r"\([^()]*\)", "", line):
        return "warning"
    return ""


def _is_passed_over_by_old_bash(line: str) -> bool:
    """Before version 4.1, `set -e` does not stop at a failing `[[ ]]` or `(( ))`. macOS has version 3.2."""
    return re.fullmatch(r"\[\[ ((?!\]\]).)* \]\];?|\(\(.*\)\);?", line) is not None


def script_problems(gates: Iterable[Gate]) -> Iterable[Problem]:
    for gate in gates:
        if not gate.command:
            continue
        lines = _statements(gate.command)
        if not lines and "<<" not in gate.command:
            yield Problem("error", gate.file, gate.line, f"{gate.id} holds only comments", "write its command")
        if "shell" in gate.spec:
            continue
        for line in _lines_with_unread_status(lines):
            if severity := _severity(line):
                message = f"bash goes on if `{one_line(line, 60)}` fails, so {gate.id} could pass despite it"
                yield Problem(severity, gate.file, gate.line, message, _REMEDY)
            elif _is_passed_over_by_old_bash(line):
                message = f"macOS's bash goes on if `{one_line(line, 60)}` fails, so {gate.id} could pass despite it"
                yield Problem("warning", gate.file, gate.line, message, _REMEDY)
