"""A new comment or attribute that silences a linter, a type checker or a coverage tool."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from gatedeck.domain.code.roles import is_product_code, is_test_file
from gatedeck.domain.code.signs.additions import Occurrence, added_occurrences, code_on_line
from gatedeck.domain.code.source_file import SourceFile
from gatedeck.domain.code.types import FileChange, Repository, WarningSign

_RULE = r"[\w@/.:-]*\w"
_RULES = rf"{_RULE}(?: *, *{_RULE})*"
# A directive starts its comment, or follows another. The group, if there is one, is its list of rules.
_DIRECTIVES = [
    re.compile(rf"(?:#|//|/\*+|<!--|--)\s*(?P<name>{name})(?![\w-])(?:{rules})?", re.IGNORECASE)
    for name, rules in (
        (r"(?:(?:ruff|flake8): *)?noqa", r": *([A-Z]+\d+(?:[, ]+[A-Z]+\d+)*)"),
        (r"(?:type|pyright|ty|pyrefly|ruff): *(?:ignore|disable)|pyre-(?:ignore|fixme)", r" *\[([^\]]*)\]"),
        (r"mypy: *(?:ignore-errors|disable-error-code|allow-[\w-]+)", rf" *= *\"?({_RULES})"),
        (r"pyright: *(?:basic|\w+ *= *(?:false|none))", ""),
        (r"pylint: *(?:disable(?:-next)?|skip-file)|shellcheck disable", rf" *= *({_RULES})"),
        (r"pragma: *no *(?:cover|branch)|(?:istanbul|[cv]8) ignore(?! stop| end)|node:coverage (?:ignore|disable)", ""),
        (
            r"(?:eslint|oxlint|stylelint)-disable(?:-next-line|-line)?|(?:biome|deno-lint)-ignore(?:-\w+)?",
            rf" +({_RULES})",
        ),
        (r"@ts-(?:ignore|nocheck|expect-error)|\$Flow(?:FixMe|Ignore)|eslint [\w@/-]+: *\"?(?:off|0)", ""),
        (r"nolint(?:nextline|begin)?|lint:(?:file-)?ignore|(?:rubocop|swiftlint|tslint):disable", rf"[: (]({_RULES})"),
        (r"nosec|nosonar|nopmd|checkstyle:off|phpcs:(?:ignore|disable)|@(?:phpstan-ignore|psalm-suppress)[\w-]*", ""),
    )
]
# Rules about layout, naming, documentation and size. Silencing one hides no fault.
_STYLE_RULE = re.compile(
    r"(E[1-5]|E7[034]|W[1-6]|D\d|N8|I0|Q0|COM|ERA|FBT|PLR|PLC|C90|UP|SIM|T20|RUF00[1-3]|A00)\d*"
    r"|line-too-long|invalid-name|missing-\w+-docstring|too-(many|few)-[\w-]+"
    r"|max-[\w-]+|camelcase|no-console|lint/(style|complexity)/\w+|lll|funlen|gocyclo|gocognit"
    r"|non_\w+_(case|types|globals)|missing_docs|unknown_lints|serial|format"
    r"|clippy::((too_many|needless|redundant|manual|elidable|uninlined|doc|module_name)_\w+|\w+_(names|doc|lifetimes))"
)
# These switch off a whole tool for a whole file.
_WHOLE_FILE = re.compile(r"@ts-nocheck|mypy:ignore-errors|(ruff|flake8):noqa|pylint:skip-file|eslint-disable")


def find(changes: Sequence[FileChange], repository: Repository) -> Iterator[WarningSign]:
    reported = set()
    for occurrence in _without_narrowed(added_occurrences(changes, _suppressions), changes):
        sign = occurrence.sign("suppression", f"`{occurrence.text}` silences a check: fix what it reports instead.")
        if (sign.path, sign.line) not in reported:
            reported.add((sign.path, sign.line))
            yield sign


def _without_narrowed(added: list[Occurrence], changes: Sequence[FileChange]) -> Iterator[Occurrence]:
    """Leaves out those that take the place of one that silenced every rule."""
    if not added:
        return
    reversed_changes = [FileChange(change.path, change.new, change.old) for change in changes]
    removed = Counter((one.source.path, one.text) for one in added_occurrences(reversed_changes, _suppressions))
    for (path, _), group in groupby(added, key=lambda occurrence: (occurrence.source.path, occurrence.position)):
        occurrences = list(group)
        blanket = (path, occurrences[0].text.rpartition(" ")[0])
        if removed[blanket]:
            removed[blanket] -= 1
        else:
            yield from occurrences


def _suppressions(source: SourceFile) -> Iterator[Occurrence]:
    is_test = is_test_file(source.path)
    if not is_test and not is_product_code(source.path):
        return
    for position, name, rules in _directives(source):
        # Tests misuse code on purpose, and a fault in one shows when it runs.
        if (is_test or source.is_in_inline_test(position)) and (rules or not _WHOLE_FILE.fullmatch(name)):
            continue
        for rule in rules or [""]:
            if not _STYLE_RULE.fullmatch(rule):
                yield Occurrence(source, position, f"{name} {rule}".strip(), code_on_line(source, position))


def _directives(source: SourceFile) -> Iterator[tuple[int, str, list[str]]]:
    """The position, the name and the rules of each."""
    for comment in source.comments:
        for pattern in _DIRECTIVES:
            for match in pattern.finditer(comment.text):
                # A directive in backticks is only being talked about.
                if comment.text[: match.start()].count("`") % 2 == 0:
                    rules = re.findall(_RULE, match.groups("")[-1]) if pattern.groups > 1 else []
                    yield comment.start, re.sub(r": +", ":", match["name"].lower()), rules
    for span in source.search(source.suppression_pattern):
        code = source.code_in(span)
        attribute = re.search(r"(allow|expect|Suppress\w+)\((?:value=)?(.*?)(?:,reason=|\))", code)
        if attribute is None:
            yield span.start, code, []
        else:
            yield span.start, attribute[1], re.findall(_RULE, attribute[2])
