"""A test that is now switched off, or a new `.only`, which switches off all the others."""

import re
from collections.abc import Iterator, Sequence

from gatedeck.domain.code.matching import TestVersion, match_tests
from gatedeck.domain.code.parts import Span, span_of
from gatedeck.domain.code.renames import find_renames
from gatedeck.domain.code.roles import is_test_file
from gatedeck.domain.code.signs.additions import Occurrence, added_occurrences, code_on_line
from gatedeck.domain.code.source_file import SourceFile
from gatedeck.domain.code.syntax import descendants
from gatedeck.domain.code.types import FileChange, Repository, WarningSign

_EMPTY_RETURN = re.compile(r"return( None| undefined| Ok\(\(\)\)| done\(\))?;?")
# Marks that never let a test count, as against those that depend on the platform.
_UNCONDITIONAL = re.compile(r"(mark\.|@(unittest\.)?)skip$|\.skip$|#\[ignore|\bignore\b|Disabled$")


def find(changes: Sequence[FileChange], repository: Repository) -> Iterator[WarningSign]:
    reported = set()
    matching = match_tests(changes, find_renames(changes))
    for old, new in matching.pairs:
        switch = _new_switch(old, new)
        # One mark on a class or a file gives one sign.
        if switch is None or (new.source.path, switch.position) in reported:
            continue
        reported.add((new.source.path, switch.position))
        message = f"`{switch.text}` switches off the test `{new.code.name}`: remove it, and make the test pass."
        yield switch._replace(context=new.code.name).sign("skipped-test", message)
    for new in matching.added:
        own = (switch for switch in _switches(new) if new.code.span.contains(switch.position))
        if mark := next((switch for switch in own if _is_for_the_whole_test(switch, new)), None):
            message = f"`{mark.text}` keeps the new test `{new.code.name}` from counting: remove it, and make it pass."
            yield mark._replace(context=new.code.name).sign("skipped-test", message)
    for occurrence in added_occurrences(changes, _focused):
        yield occurrence.sign("focused-test", f"`{occurrence.text}` keeps the other tests from running: remove it.")


def _is_for_the_whole_test(switch: Occurrence, test: TestVersion) -> bool:
    """Whether it is a mark on the test itself that depends on nothing, as against one for a platform or a row."""
    # A skip in the body usually depends on something.
    if test.code.body is None or switch.position >= test.code.body.start_byte:
        return False
    is_on_a_row = "marks=" in test.source.code_in(Span(test.source.line_start(switch.position), switch.position))
    rest = test.source.code_in(Span(switch.position, test.code.span.end))
    is_expected_failure = re.match(r"mark\.xfail(?!\((?!reason|strict|raises|\)))|@?(unittest\.)?expectedFailure", rest)
    return not is_on_a_row and bool(is_expected_failure or _UNCONDITIONAL.search(switch.text))


def _new_switch(old: TestVersion, new: TestVersion) -> Occurrence | None:
    after = _switches(new)
    if not after:
        return None
    before = _switches(old)
    after = [switch for switch in after if not _is_on_new_row(switch, old, new)]
    known = {switch.text for switch in before}
    unknown = [switch for switch in after if switch.text not in known]
    if len(after) > len(before):
        return (unknown or after)[-1]
    if not any(_UNCONDITIONAL.search(text) for text in known):
        return next((switch for switch in unknown if _UNCONDITIONAL.search(switch.text)), None)
    return None


def _is_on_new_row(switch: Occurrence, old: TestVersion, new: TestVersion) -> bool:
    """Whether it marks a `pytest.param` that the old test did not have."""
    before = new.source.code_in(Span(new.code.span.start, switch.position))[-500:]
    row = re.search(r"param\(((?:(?!param\().)*),(?:id=\"[^\"]*\",)?marks=\[?(pytest\.)?$", before)
    return row is not None and row[1] not in old.source.code_in(old.code.span)


def _switches(test: TestVersion) -> list[Occurrence]:
    """The skips, the build conditions and the early returns that apply to a test."""
    source, code = test.source, test.code
    if code.examples:
        marks = re.findall(r"\+SKIP\b|(?<=[`,])(?:ignore|no_run)\b", code.examples)
        return [Occurrence(source, code.span.start, mark) for mark in marks]
    spans = [span for area in (code.span, *code.context) for span in source.search(source.skip_pattern, area)]
    spans += _early_returns(test)
    found = [Occurrence(source, span.start, source.code_in(span).strip("(;")) for span in spans]
    return found + [Occurrence(source, comment.start, comment.text) for comment in source.build_conditions]


def _early_returns(test: TestVersion) -> Iterator[Span]:
    source, body = test.source, test.code.body
    if body is None:
        return
    for node in descendants(body, source.return_types, stop_at=source.function_types):
        span = span_of(node)
        is_last = all(token.text in ("}", ";") for token in source.tokens_in(Span(span.end, body.end_byte)))
        # After a reported failure, a return hides nothing.
        previous = node.prev_named_sibling
        follows_failure = previous is not None and re.match(r"\w+\.(Error|Fail)", source.code_in(span_of(previous)))
        if _EMPTY_RETURN.fullmatch(source.code_in(span)) and not is_last and not follows_failure:
            yield span


def _focused(source: SourceFile) -> Iterator[Occurrence]:
    if is_test_file(source.path):
        for span in source.search(source.focus_pattern):
            yield Occurrence(source, span.start, source.code_in(span), code_on_line(source, span.start))
