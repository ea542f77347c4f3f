"""Formats small pieces of English, and makes users' text safe to show."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

from gatedeck.domain.errors import GatedeckError

if TYPE_CHECKING:
    from datetime import date

# C0 and C1 controls but tab and newline, bidirectional overrides, and undecodable bytes of file names.
_UNSAFE = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def pluralize(number: int, noun: str, plural: str = "") -> str:
    if number == 1:
        return f"{number} {noun}"
    return f"{number} {plural or noun + 's'}"


def join_first(names: Collection[str], most: int = 3) -> str:
    """Joins the first few names, and says how many more there are."""
    shown = ", ".join(list(names)[:most])
    if len(names) <= most:
        return shown
    return f"{shown} and {len(names) - most} more"


def first_lines(lines: Iterable[str], most: int) -> str:
    all_lines = list(lines)
    shown = all_lines[:most]
    if len(all_lines) > most:
        shown.append(f"… and {len(all_lines) - most} more")
    return "\n".join(shown)


def hunks(before: Sequence[str], after: Sequence[str], context: int = 3) -> list[str]:
    """Gives the lines of a unified diff, without the two that would name its files."""
    from difflib import unified_diff

    return list(unified_diff(before, after, n=context, lineterm=""))[2:]


def comma_separated(*texts: str) -> list[str]:
    return [item.strip() for text in texts for item in text.split(",") if item.strip()]


def one_line(text: str, width: int = 100) -> str:
    line = " ".join(text[: width * 8].split())
    if len(line) <= width:
        return line
    return line[: width - 1] + "…"


def literal(text: str) -> str:
    """Escapes every character that a terminal would obey, in the form `\\x1b`."""
    if text.isprintable():
        return text
    return re.sub(_UNSAFE, lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def markdown_text(text: str) -> str:
    """Puts text on one line, and escapes whatever Markdown would take for markup."""
    escaped = re.sub(r"[\\`*_\[\]<>|~&#!$]", r"\\\g<0>", " ".join(literal(text).split()))
    # Left alone, these would notify a user on the forge, or begin a list.
    return re.sub(r"^(\d*)([-+.)=])(?=\s|$|[-=])", r"\1\\\2", escaped.replace("@", "@<!-- -->"))


def slug(text: str) -> str:
    """Turns text in any script into lower-case words joined by hyphens."""
    import unicodedata

    kept = "".join(c for c in unicodedata.normalize("NFC", text).lower() if c.isalnum() or c.isspace() or c == "-")
    return re.sub(r"[\s-]+", "-", kept).strip("-")


def is_name(text: str) -> bool:
    return bool(re.fullmatch(r"\w[\w.:+@-]{0,99}", text))


def shell_word(text: str) -> str:
    """Quotes text as one argument of a command that is offered for pasting."""
    if text.replace("/", "").replace("-", "").replace("_", "").replace(".", "").isalnum():
        return text
    import shlex

    return shlex.quote(text)


def age(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= size:
            return f"{int(seconds // size)}{unit}"
    return f"{max(0, int(seconds))}s"


def read_day(text: str) -> "date":
    from datetime import date

    try:
        return date.fromisoformat(text)
    except ValueError:
        raise GatedeckError(f"'{text}' is not a date; write it as YYYY-MM-DD") from None
