"""Turns sections into lines of a width: wrapped text, diffs, rendered Markdown and pictures."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from gatedeck.domain.model.views import DIFF, IMAGE, LOG, MARKDOWN, Section
from gatedeck.domain.text import literal
from gatedeck.widgets.symbols import BAD, BOLD, BUSY, DIM, GOOD, SYMBOLS
from gatedeck.widgets.view import Span
from rich.cells import cell_len, chop_cells
from rich.console import Console
from rich.style import Style
from rich.text import Text
from rich.theme import Theme

if TYPE_CHECKING:
    from pygments.lexer import Lexer

MOST_LINES = 20_000
_LONGEST_LINE = 5000
_LONGEST_RENDERED = 100_000
_TALLEST_PICTURE = 24
_TOKEN_TONES = {"Keyword": "keyword", "Tag": "keyword", "String": "string", "Number": "number", "Comment": DIM}
_MARKDOWN_STYLES = {"markdown.code": "italic", "markdown.item.bullet": "dim", "markdown.hr": "dim"} | {
    f"markdown.h{level}": "bold underline" if level < 3 else "bold" for level in range(1, 7)
}


class Line(NamedTuple):
    """With a `lexer`, its last span is code, which is coloured when it comes into view."""

    spans: Sequence[Span]
    ground: str = ""
    lexer: "Lexer | None" = None
    begins_part: bool = False

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self.spans)

    def coloured(self) -> Sequence[Span]:
        return [*self.spans[:-1], *_tokens(self.lexer, self.spans[-1][0])] if self.lexer else self.spans


@lru_cache(2000)
def _tokens(lexer: "Lexer", code: str) -> list[Span]:
    spans: list[Span] = [
        (text.removesuffix("\n"), next((_TOKEN_TONES[part] for part in kind if part in _TOKEN_TONES), ""))
        for _, kind, text in lexer.get_tokens_unprocessed(f"{code}\n")
    ]
    # A reviewer must see the code exactly, whatever a lexer makes of it.
    return spans if "".join(text for text, _ in spans) == code else [(code, "")]


@cache
def _lexer(name: str) -> "Lexer | None":
    from pygments.lexers import find_lexer_class_for_filename

    found = find_lexer_class_for_filename(name)
    return found() if found else None


def _safe(line: str) -> str:
    cut = f"… ({len(line) - _LONGEST_LINE:,} more characters)" if len(line) > _LONGEST_LINE else ""
    return literal(line[:_LONGEST_LINE].rstrip("\r")).expandtabs(4) + cut


def _chopped(line: str, width: int) -> list[str]:
    return [line] if cell_len(line) <= width else chop_cells(line, width)


def _diff(body: str, width: int) -> Iterator[Line]:
    lexer = None
    for line in map(_safe, body.split("\n")):
        if line.startswith("diff "):
            name = line.rpartition("/")[2].removeprefix("diff ")
            lexer = _lexer(f"file.{name.rpartition('.')[2]}" if "." in name else name)
            yield from (Line([(part, BOLD)], "heading", None, True) for part in _chopped(line[5:], width))
        elif line[:1] in ("+", "-", " "):
            ground, tone = {"+": ("added", GOOD), "-": ("removed", BAD), " ": ("", "")}[line[0]]
            for index, part in enumerate(_chopped(line[1:], width - 1)):
                yield Line([("↪", DIM) if index else (line[0], tone), (part, "")], ground, lexer)
        else:
            yield from (Line([(part, BUSY if line[:1] == "@" else DIM)]) for part in _chopped(line, width))


def _markdown(body: str, console: Console) -> Iterator[Line]:
    from markdown_it import MarkdownIt
    from rich.markdown import Markdown

    page = Markdown("", code_theme="ansi_dark", hyperlinks=False)
    # Nothing that a reviewer approves may be hidden from them: not tags, link definitions or a table's spare cells.
    parser = MarkdownIt("commonmark", {"html": False}).disable(["reference", "entity", "image"])
    page.parsed = parser.parse(literal(body))
    for children in (token.children for token in page.parsed if token.children):
        for index, child in enumerate(children):
            following = next((one for one in children[index + 1 : index + 3] if one.content or one.tag), child)
            if child.type == "softbreak" and (following.type == "strong_open" or following.content.startswith("|")):
                child.type = "hardbreak"
    for segments in console.render_lines(page, pad=False):
        yield Line([(text, style or "") for text, style, _ in segments])


def _picture(path: str, width: int) -> Iterator[Line]:
    from PIL import Image

    try:
        with Image.open(path, formats=("PNG", "JPEG", "GIF", "WEBP", "BMP")) as original:
            size = original.size
            original.thumbnail((width, _TALLEST_PICTURE * 2))
            small = original.convert("RGB")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        yield Line([("It has no preview.", DIM)])
        return
    pixels = small.tobytes()

    def colour(x: int, y: int) -> str:
        at = 3 * (min(y, small.height - 1) * small.width + x)
        return f"#{pixels[at : at + 3].hex()}"

    for y in range(0, small.height, 2):
        yield Line([("▀", Style(color=colour(x, y), bgcolor=colour(x, y + 1))) for x in range(small.width)])
    yield Line([(f"{size[0]} × {size[1]}", DIM)])


def _wrapped(line: str, console: Console) -> list[str]:
    return [line] if cell_len(line) <= console.width else list(map(str, Text(line).wrap(console, console.width)))


def _prose(body: str, console: Console) -> Iterator[Line]:
    for line in map(_safe, body.split("\n")):
        words = line.lstrip("│├╭╰─▶ ").split(" ", 3)
        mark = next(
            (
                mark
                for word in (*words[1:3], " ".join(words[1:3]))
                if (mark := SYMBOLS.get(word.rstrip(":,"))) and mark.shape == words[0]
            ),
            None,
        )
        tone = mark.tone if mark else BUSY if line.startswith("next: ") else ""
        yield from (Line([(part, tone)]) for part in _wrapped(line, console))


def typeset(sections: Sequence[Section], width: int) -> Iterator[Line]:
    console = Console(width=width, theme=Theme(_MARKDOWN_STYLES), color_system=None, legacy_windows=False)
    for index, (title, body, form) in enumerate(sections):
        if title:
            if index:
                yield Line([])
            yield from (Line([(part, BOLD)], begins_part=True) for part in _wrapped(_safe(title), console))
        if form == DIFF:
            yield from _diff(body, width)
        elif form == LOG:
            yield from (Line([(part, "")]) for line in body.split("\n") for part in _chopped(_safe(line), width))
        elif form == IMAGE:
            yield from _picture(body, width)
        elif form == MARKDOWN and len(body) < _LONGEST_RENDERED:
            yield from _markdown(body, console)
        elif body:
            yield from _prose(body, console)
