"""Turns sections into lines of a given width: wrapped text, diffs, rendered Markdown and images."""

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
    from markdown_it.token import Token
    from pygments.lexer import Lexer

MAX_LINES = 20_000
_MAX_LINE_LENGTH = 5000
_MAX_MARKDOWN_LENGTH = 100_000
_MAX_IMAGE_LINES = 24
_TOKEN_STYLES = {"Keyword": "keyword", "Tag": "keyword", "String": "string", "Number": "number", "Comment": DIM}
# For the first character of a line of a diff: the line's background, and that character's style.
_DIFF_STYLES = {"+": ("added", GOOD), "-": ("removed", BAD), " ": ("", "")}
_MARKDOWN_STYLES = {
    "markdown.code": "italic",
    "markdown.item.bullet": "dim",
    "markdown.hr": "dim",
    "markdown.h1": "bold underline",
    "markdown.h2": "bold underline",
    "markdown.h3": "bold",
    "markdown.h4": "bold",
    "markdown.h5": "bold",
    "markdown.h6": "bold",
}


class Line(NamedTuple):
    """One line to draw. If it has a `lexer`, its last span is code, which is coloured when it comes into view."""

    spans: Sequence[Span]
    background: str = ""
    lexer: "Lexer | None" = None
    begins_part: bool = False

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self.spans)

    def coloured(self) -> Sequence[Span]:
        if not self.lexer:
            return self.spans
        code, _ = self.spans[-1]
        return [*self.spans[:-1], *_tokens(self.lexer, code)]


@lru_cache(2000)
def _tokens(lexer: "Lexer", code: str) -> list[Span]:
    spans: list[Span] = []
    for _, kind, text in lexer.get_tokens_unprocessed(f"{code}\n"):
        style = next((_TOKEN_STYLES[part] for part in kind if part in _TOKEN_STYLES), "")
        spans.append((text.removesuffix("\n"), style))
    # A reviewer must see the exact code, even if the lexer alters it.
    if "".join(text for text, _ in spans) != code:
        return [(code, "")]
    return spans


@cache
def _lexer(name: str) -> "Lexer | None":
    from pygments.lexers import find_lexer_class_for_filename

    found = find_lexer_class_for_filename(name)
    return found() if found else None


def lexer_for(path: str) -> "Lexer | None":
    name = path.rpartition("/")[2]
    # Files with the same extension share one cached lexer.
    return _lexer(f"file.{name.rpartition('.')[2]}" if "." in name else name)


def printable(line: str) -> str:
    shown = literal(line[:_MAX_LINE_LENGTH].rstrip("\r")).expandtabs(4)
    if len(line) > _MAX_LINE_LENGTH:
        shown += f"… ({len(line) - _MAX_LINE_LENGTH:,} more characters)"
    return shown


def chopped(line: str, width: int) -> list[str]:
    return [line] if cell_len(line) <= width else chop_cells(line, width)


def _diff(body: str, width: int) -> Iterator[Line]:
    lexer = None
    for line in map(printable, body.split("\n")):
        if line.startswith("diff "):
            lexer = lexer_for(line.removeprefix("diff "))
            for part in chopped(line.removeprefix("diff "), width):
                yield Line([(part, BOLD)], "heading", begins_part=True)
        elif line[:1] in _DIFF_STYLES:
            background, style = _DIFF_STYLES[line[0]]
            margin = (line[0], style)
            for part in chopped(line[1:], width - 1):
                yield Line([margin, (part, "")], background, lexer)
                margin = ("↪", DIM)
        else:
            style = BUSY if line.startswith("@") else DIM
            for part in chopped(line, width):
                yield Line([(part, style)])


def _log(body: str, width: int) -> Iterator[Line]:
    for line in body.split("\n"):
        for part in chopped(printable(line), width):
            yield Line([(part, "")])


def _keep_line_breaks(tokens: Sequence["Token"]) -> None:
    """Keeps the line break before bold text or a table's row. Markdown would join those lines."""
    for index, token in enumerate(tokens):
        if token.type != "softbreak":
            continue
        following = next((later for later in tokens[index + 1 : index + 3] if later.content or later.tag), token)
        if following.type == "strong_open" or following.content.startswith("|"):
            token.type = "hardbreak"


def _markdown(body: str, console: Console) -> Iterator[Line]:
    from markdown_it import MarkdownIt
    from rich.markdown import Markdown

    page = Markdown("", code_theme="ansi_dark", hyperlinks=False)
    # Nothing that a reviewer approves may be hidden from them: not tags, link definitions or a table's spare cells.
    parser = MarkdownIt("commonmark", {"html": False}).disable(["reference", "entity", "image"])
    page.parsed = parser.parse(literal(body))
    for token in page.parsed:
        if token.children:
            _keep_line_breaks(token.children)
    for segments in console.render_lines(page, pad=False):
        yield Line([(text, style or "") for text, style, _ in segments])


def _image(path: str, width: int) -> Iterator[Line]:
    from PIL import Image

    try:
        with Image.open(path, formats=("PNG", "JPEG", "GIF", "WEBP", "BMP")) as original:
            size = original.size
            original.thumbnail((width, _MAX_IMAGE_LINES * 2))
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
    if cell_len(line) <= console.width:
        return [line]
    return [str(part) for part in Text(line).wrap(console, console.width)]


def _prose_style(line: str) -> str:
    """Chooses a line's style. A line that starts with a state's shape and names that state takes its style."""
    shape, *words = line.lstrip("│├╭╰─▶ ").split(" ", 3)[:3]
    for candidate in (*words, " ".join(words)):
        symbol = SYMBOLS.get(candidate.rstrip(":,"))
        if symbol and symbol.shape == shape:
            return symbol.tone
    if line.startswith("next: "):
        return BUSY
    return ""


def _prose(body: str, console: Console) -> Iterator[Line]:
    for line in map(printable, body.split("\n")):
        style = _prose_style(line)
        for part in _wrapped(line, console):
            yield Line([(part, style)])


def typeset(sections: Sequence[Section], width: int) -> Iterator[Line]:
    console = Console(width=width, theme=Theme(_MARKDOWN_STYLES), color_system=None, legacy_windows=False)
    for index, (title, body, form) in enumerate(sections):
        if title:
            if index:
                yield Line([])
            yield from (Line([(part, BOLD)], begins_part=True) for part in _wrapped(printable(title), console))
        if form == DIFF:
            yield from _diff(body, width)
        elif form == LOG:
            yield from _log(body, width)
        elif form == IMAGE:
            yield from _image(body, width)
        elif form == MARKDOWN and len(body) < _MAX_MARKDOWN_LENGTH:
            yield from _markdown(body, console)
        elif body:
            yield from _prose(body, console)
