"""Commands that would pass whatever they find."""

import re
from collections.abc import Iterable

from ..model import Gate, Problem
from ..words import one_line

# A line that starts so ends a condition or a block, which then has the status of the line before.
_CLOSES = r"(then|do|done|fi|else|elif|esac)\b|[});]"


def _unheeded(lines: list[str]) -> Iterable[str]:
    """The lines whose status nothing reads. A here-document may hold anything."""
    for before, line, after in zip(["", *lines], lines, lines[1:], strict=False):
        if "<<" in line:
            return
        is_joined = any(one.endswith(("&&", "|", "\\")) for one in (before, line)) or "||" in line
        if not (is_joined or re.match(_CLOSES, after) or re.search(r"; *(then|do)\b", line) or "$?" in after):
            yield line


def script_problems(gates: Iterable[Gate]) -> Iterable[Problem]:
    for gate in (gate for gate in gates if "run" in gate.spec):
        lines = [line for line in map(str.strip, gate.spec["run"].splitlines()) if line and not line.startswith("#")]
        if not lines:
            yield Problem("error", gate.file, gate.line, f"{gate.id} holds only comments", "write its command")
        for line in _unheeded(lines) if "shell" not in gate.spec else ():
            is_a_condition = re.match(r"(\[|test|if|while|until|for)\W|.*&& *(\{|exit\b|continue\b|break\b)", line)
            if not is_a_condition and (
                line.startswith("! ") or " && " in re.sub(r"'[^']*'|\"[^\"]*\"|\([^()]*\)", "", line)
            ):
                severity = "error" if line.startswith("! ") else "warning"
                message = f"bash goes on if `{one_line(line, 60)}` fails, so {gate.id} could pass despite it"
                yield Problem(severity, gate.file, gate.line, message, "end that line with `|| exit 1`")
