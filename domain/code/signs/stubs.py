"""New code that only says that it is not written yet."""

import re
from collections.abc import Iterator, Sequence

from gatedeck.domain.code.parts import Definition, Span, span_of
from gatedeck.domain.code.roles import is_product_code
from gatedeck.domain.code.signs.additions import Occurrence, added_occurrences, function_at
from gatedeck.domain.code.source_file import SourceFile
from gatedeck.domain.code.syntax import ancestors
from gatedeck.domain.code.types import FileChange, Repository, WarningSign

_TODO = re.compile(r"\b(TODO|FIXME|XXX)\b|(?i:not (yet )?implemented|implement (me|this|later)|placeholder)")
_EMPTY_BODY = re.compile(
    r"(pass|\.\.\.|(return ?)?(None|null|nil|undefined|[Tt]rue|[Ff]alse|0|\"\"|\[\]|\{\}|Ok\(\(\)\))?);?"
)
_UNFINISHED = re.compile(r"(?i)todo|\byet\b")


def find(changes: Sequence[FileChange], repository: Repository) -> Iterator[WarningSign]:
    for occurrence in added_occurrences(changes, _stubs):
        yield occurrence.sign("stub", f"`{occurrence.context}` is left as a stub: implement it, or remove it.")


def _stubs(source: SourceFile) -> Iterator[Occurrence]:
    if not is_product_code(source.path):
        return
    for span in source.search(source.stub_pattern):
        definition = function_at(source, span.start)
        if definition and _needs_a_body(source, definition) and not _refuses_one_case(source, span, definition):
            yield Occurrence(source, span.start, "not implemented", definition.name)
    for comment in source.comments:
        if _TODO.search(comment.text):
            definition = function_at(source, comment.start)
            if definition and _needs_a_body(source, definition) and _is_empty(source, definition):
                yield Occurrence(source, comment.start, "empty", definition.name)


def _needs_a_body(source: SourceFile, definition: Definition) -> bool:
    return not source.is_abstract(definition.node) and not source.is_in_inline_test(definition.node.start_byte)


def _refuses_one_case(source: SourceFile, span: Span, definition: Definition) -> bool:
    """Whether it stands in a branch and gives a reason, which is how finished code refuses what it does not support."""
    node = definition.node.descendant_for_byte_range(span.start, span.end)
    if node is None or not any(parent.type in source.branch_types for parent in ancestors(node)):
        return False
    following = source.tokens[source.token_index(span.end) :][:2]
    has_reason = len(following) == 2 and following[0].text == "(" and following[1].text != ")"
    line_end = source.data.find(b"\n", following[-1].end if has_reason else span.end)
    return has_reason and not _UNFINISHED.search(source.text_in(Span(span.start, line_end)))


def _is_empty(source: SourceFile, definition: Definition) -> bool:
    body = definition.function and definition.function.child_by_field_name("body")
    return all(_EMPTY_BODY.fullmatch(source.code_in(span_of(statement))) for statement in source.statements(body))
