"""Commands that would pass whatever they find."""

import re
from collections.abc import Iterable

from gatedeck.domain.model.definitions import Gate, Problem
from gatedeck.domain.text import one_line

# A line that goes on, a comment, an escaped character, or what is quoted.
_INERT = r"""(?ms)\\\n|(?:^|(?<=\s))#[^\n]*|\\.|'[^']*+'|"(?:[^"\\]|\\.)*+["]"""
# What follows a line whose status is read: by a condition, a function's caller, or the script's own end.
_HEEDS = r"(then|do|else|elif|esac)\b|[});]|(exit|return)$|.*\$\?"
_CONDITION = r"(\[|test|if|elif|while|until|for)\W|.*&& *(\{|exit\b|continue\b|break\b)"


def _statements(script: str) -> list[str]:
    """Its lines up to any here-document, joined where they go on, less comments and what is quoted."""

    def blank(found: re.Match[str]) -> str:
        return " " if found[0][0] == "#" or found[0] == "\\\n" else "$?" if "$?" in found[0] else "…"

    code = re.sub(r"(&&|\|)[ \t]*\n", r"\1 ", re.sub(_INERT, blank, script))
    return [" ".join(line.split()) for line in re.split(r"(?<!<)<<(?!<)", code)[0].splitlines() if line.strip()]


def _unheeded(lines: list[str]) -> Iterable[str]:
    for at, line in enumerate(lines):
        after = next((lines[later] for later in range(at + 1, len(lines)) if lines[later] != "fi"), "exit")
        if not (re.match(_HEEDS, after) or re.search(r"\|\||; *(then|do)\b", line)):
            yield line


def _severity(line: str) -> str:
    """A negation that nothing reads is of no use at all. `a && b` may mean "if a, then b"."""
    if re.match(_CONDITION, line):
        return ""
    if line.startswith("! "):
        return "error"
    return "warning" if " && " in re.sub(r"\([^()]*\)", "", line) else ""


def script_problems(gates: Iterable[Gate]) -> Iterable[Problem]:
    for gate in (gate for gate in gates if gate.command):
        lines = _statements(gate.command)
        if not lines and "<<" not in gate.command:
            yield Problem("error", gate.file, gate.line, f"{gate.id} holds only comments", "write its command")
        for line in _unheeded(lines) if "shell" not in gate.spec else ():
            if severity := _severity(line):
                message = f"bash goes on if `{one_line(line, 60)}` fails, so {gate.id} could pass despite it"
                yield Problem(severity, gate.file, gate.line, message, "end that line with `|| exit 1`")
