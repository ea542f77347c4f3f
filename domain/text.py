"""Small pieces of English, and the one way in which users' text is made safe to show."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

from gatedeck.domain.errors import GatedeckError

if TYPE_CHECKING:
    from datetime import date

# C0 and C1 controls but tab and newline, bidirectional overrides, and undecodable bytes of file names.
_UNSAFE = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def pluralize(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def join_first(names: Collection[str], most: int = 3) -> str:
    """The first few names, and how many more there are."""
    shown = ", ".join(list(names)[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


def first_lines(lines: Iterable[str], most: int) -> str:
    shown = list(lines)
    return "\n".join(shown[:most] + ([f"… and {len(shown) - most} more"] if len(shown) > most else []))


def hunks(before: Sequence[str], after: Sequence[str], context: int = 3) -> list[str]:
    """The lines of a unified diff, without the two that would name its files."""
    from difflib import unified_diff

    return list(unified_diff(before, after, n=context, lineterm=""))[2:]


def comma_separated(*texts: str) -> list[str]:
    return [item.strip() for text in texts for item in text.split(",") if item.strip()]


def one_line(text: str, width: int = 100) -> str:
    line = " ".join(text[: width * 8].split())
    return line if len(line) <= width else line[: width - 1] + "…"


def literal(text: str) -> str:
    """The text with everything that a terminal would obey spelt out, as `\\x1b`."""
    if text.isprintable():
        return text
    return re.sub(_UNSAFE, lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def markdown_text(text: str) -> str:
    """On one line, and with nothing in it that Markdown would take for markup."""
    escaped = re.sub(r"[\\`*_\[\]<>|~&#!$]", r"\\\g<0>", " ".join(literal(text).split()))
    # Left alone, these would notify a user on the forge, or begin a list.
    return re.sub(r"^(\d*)([-+.)=])(?=\s|$|[-=])", r"\1\\\2", escaped.replace("@", "@<!-- -->"))


def slug(text: str) -> str:
    """Lower-case words joined by hyphens, in any script."""
    import unicodedata

    kept = "".join(c for c in unicodedata.normalize("NFC", text).lower() if c.isalnum() or c.isspace() or c == "-")
    return re.sub(r"[\s-]+", "-", kept).strip("-")


def is_name(text: str) -> bool:
    return bool(re.fullmatch(r"\w[\w.:+@-]{0,99}", text))


def shell_word(text: str) -> str:
    """The text as one argument of a command that is offered for pasting."""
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
