"""Splits shell scripts into simple commands, and writes commands back as shell text."""

import posixpath
import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

UNKNOWN = "${UNKNOWN}"
"""Stands for a value that only exists when CI or a task runner runs."""

ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)

_SUBSTITUTION = r"\$\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\)|`[^`]*+`"
# shlex alone cannot tell a quoted operator from a real one, nor keep `$(a b)` in one word.
_TOKEN = re.compile(
    rf"""(?P<comment>\#.*)
    |(?P<redirect>[\d&]?[<>]+&?[ ]*[^\s;|&()]*)
    |(?P<operator>&&|\|\||[;|&()\n])
    |(?P<word>(?:{_SUBSTITUTION}|'[^']*+'|"(?:{_SUBSTITUTION}|[^"\\]|\\.)*+"|\\.|[^\s;|&()<>])++)""",
    re.VERBOSE,
)
_HERE_DOCUMENT = re.compile(r"<<-? *['\"]?(\w+)['\"]?.*?\n\s*\1$", re.DOTALL | re.MULTILINE)
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::?[-=]([^{}]*))?\})")
_ARGUMENTS = re.compile(r'"\$(?:[@*]|\{[@*]\})"|\$(?:[@*]|\{[@*]\})')
_BLOCK_STARTS = {"if", "for", "while", "until", "case"}
_BLOCK_ENDS = {"fi", "done", "esac"}
_KEYWORDS = _BLOCK_STARTS | _BLOCK_ENDS | {"then", "else", "elif", "do", "!", "{", "}"}
_MAX_VALUE_LENGTH = 2000


class Script(NamedTuple):
    """Shell text, and the file that it was read from."""

    text: str
    source: str


class Command(NamedTuple):
    """One program with its arguments."""

    words: tuple[str, ...]
    dir: str = ""
    """Where earlier `cd` commands led, relative to where the script began."""
    globs: frozenset[str] = frozenset()
    """The words that the shell expands, which must stay unquoted."""
    standalone: bool = True
    """False if the command depends on the script around it, as after a pipe or before `|| true`."""

    def with_words(self, words: Sequence[str]) -> "Command":
        return self._replace(words=tuple(words))

    def text(self) -> str:
        """Returns the command as shell text."""
        return " ".join(self._quote(word) for word in self.words)

    def _quote(self, word: str) -> str:
        if word in self.globs:
            return word
        assignment = ASSIGNMENT.fullmatch(word)
        if assignment:
            return f"{assignment[1]}={shlex.quote(assignment[2])}"
        return shlex.quote(word)


def split_words(text: str) -> list[str]:
    """Returns the words of a command line, even one with an unclosed quote."""
    try:
        return shlex.split(text)
    except ValueError:
        return text.split()


def is_unresolved(word: str) -> bool:
    """Tells whether a word still holds a variable or a command substitution."""
    return bool(re.search(r"\$[\w{(@*]|`", word))


def option_values(words: Sequence[str], *options: str) -> list[str]:
    """Returns the values given to the options, as `--option value` or `--option=value`."""
    values = []
    for index, word in enumerate(words):
        name, equals, value = word.partition("=")
        if name in options and equals:
            values.append(value)
        elif word in options:
            values += words[index + 1 : index + 2]
    return values


def without_options(words: Sequence[str], options: Collection[str]) -> list[str]:
    """Returns the words less the named options, each of which takes one value."""
    kept = []
    remaining = iter(words)
    for word in remaining:
        if word in options:
            next(remaining, None)
        elif word.partition("=")[0] not in options:
            kept.append(word)
    return kept


def operands(words: Sequence[str], options_with_values: Collection[str] = ()) -> list[str]:
    """Returns the arguments before `--` that are neither options nor their values."""
    if "--" in words:
        words = words[: words.index("--")]
    return [word for word in without_options(words, options_with_values) if not word.startswith(("-", "+"))]


def parse(script: str, variables: Mapping[str, str] | None = None) -> list[Command]:
    """Returns every command that a script may run, with the variables that it sets filled in."""
    parser = _Parser(dict(variables or {}))
    script = _HERE_DOCUMENT.sub("", script.replace("\\\n", " "))
    words: list[str] = []
    for token in _TOKEN.finditer(_ARGUMENTS.sub("", script) + "\n"):
        if token.lastgroup == "word":
            words.append(token[0])
        elif token.lastgroup == "operator":
            parser.add(words, token[0])
            words = []
    return parser.commands


class _Parser:
    """Follows the variables, the folder and the nesting from one command of a script to the next."""

    def __init__(self, variables: dict[str, str]) -> None:
        self.commands: list[Command] = []
        self._variables = variables
        self._dirs = [""]
        self._open_blocks = 0
        self._previous_operator = ""

    def add(self, raw_words: list[str], operator: str) -> None:
        """Takes the words of one command, and the operator that ends it."""
        while raw_words and raw_words[0] in _KEYWORDS:
            keyword = raw_words.pop(0)
            if keyword in _BLOCK_STARTS:
                self._open_blocks += 1
            if keyword in _BLOCK_ENDS:
                self._open_blocks = max(0, self._open_blocks - 1)
            if keyword in ("for", "case"):
                raw_words = []
        if raw_words:
            self._add_command(raw_words)
        if raw_words or operator != "\n":
            self._previous_operator = operator
        if operator == "(":
            self._dirs.append(self._dirs[-1])
        elif operator == ")" and len(self._dirs) > 1:
            self._dirs.pop()

    def _add_command(self, raw_words: list[str]) -> None:
        words: list[str] = []
        globs: set[str] = set()
        for raw in raw_words:
            parts = self._expand(raw)
            words += parts
            if re.fullmatch(r"[\w./*?{},@+=\[\]-]+", raw) and re.search(r"[*?{]", raw):
                globs.update(parts)
        if words[:1] in (["export"], ["local"], ["readonly"]):
            del words[0]
        assignments = [match for word in words if (match := ASSIGNMENT.fullmatch(word))]
        if len(assignments) == len(words):
            self._assign(assignments)
        elif words[0] in ("cd", "pushd"):
            self._change_dir(words)
        elif words[0] == "popd":
            self._dirs[-1] = ""
        elif words[0] in ("true", ":") and self._previous_operator == "||" and self.commands:
            self.commands[-1] = self.commands[-1]._replace(standalone=False)
        else:
            standalone = self._previous_operator not in ("|", "||")
            self.commands.append(Command(tuple(words), self._dirs[-1], frozenset(globs), standalone))

    def _assign(self, assignments: list[re.Match[str]]) -> None:
        for name, value in (match.groups() for match in assignments):
            if is_unresolved(value) or len(value) > _MAX_VALUE_LENGTH:
                self._variables.pop(name, None)
            elif self._open_blocks and name in self._variables:
                # Either value may apply, and a flag such as `--fix` in one of them must not be missed.
                if value.startswith("-"):
                    self._variables[name] += " " + value
            else:
                self._variables[name] = value

    def _change_dir(self, words: list[str]) -> None:
        # Scripts mostly compute a folder in order to reach the project's root.
        if is_unresolved(words[-1]) or words[-1] == "-":
            self._dirs[-1] = ""
        else:
            self._dirs[-1] = posixpath.join(self._dirs[-1], words[-1])

    def _expand(self, raw: str) -> list[str]:
        if raw.startswith("'"):
            return split_words(raw)
        for substitution in re.findall(_SUBSTITUTION, raw):
            inner = substitution.removeprefix("$")[1:-1]
            if len(inner) < _MAX_VALUE_LENGTH // 4:
                nested = parse(inner, self._variables)
                self.commands += [command._replace(dir=self._dirs[-1], standalone=False) for command in nested]
        raw = re.sub(_SUBSTITUTION, UNKNOWN, raw)
        expanded = _VARIABLE.sub(self._value, raw)
        assignment = ASSIGNMENT.fullmatch(expanded)
        if assignment:
            return [" ".join(split_words(expanded))]
        return split_words(expanded)

    def _value(self, match: re.Match[str]) -> str:
        name = match[1] or match[2]
        if name in self._variables:
            return self._variables[name]
        if match[3] is not None:
            return match[3]
        return match[0]
