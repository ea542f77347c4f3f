"""An existing test that is now switched off, or a new `.only`, which switches off all the others."""

import re
from collections.abc import Iterator, Sequence

from gatedeck.domain.code.matching import TestVersion, match_tests
from gatedeck.domain.code.parts import Span, span_of
from gatedeck.domain.code.renames import find_renames
from gatedeck.domain.code.roles import is_test_file
from gatedeck.domain.code.signs.additions import Finding, added_findings, code_on_line
from gatedeck.domain.code.source_file import SourceFile
from gatedeck.domain.code.syntax import descendants
from gatedeck.domain.code.types import FileChange, Repository, WarningSign

_EMPTY_RETURN = re.compile(r"return( None| undefined| Ok\(\(\)\)| done\(\))?;?")
# Marks that never let a test count, as against those that depend on the platform.
_UNCONDITIONAL = re.compile(r"(mark\.|@(unittest\.)?)skip$|\.skip$|#\[ignore|\bignore\b|Disabled$")


def find(changes: Sequence[FileChange], repository: Repository) -> Iterator[WarningSign]:
    reported = set()
    for old, new in match_tests(changes, find_renames(changes)).pairs:
        switch = _new_switch(old, new)
        # One mark on a class or a file gives one sign.
        if switch is None or (new.source.path, switch.position) in reported:
            continue
        reported.add((new.source.path, switch.position))
        message = f"`{switch.text}` switches off the test `{new.code.name}`: remove it, and make the test pass."
        yield switch._replace(context=new.code.name).sign("skipped-test", message)
    for finding in added_findings(changes, _focused):
        yield finding.sign("focused-test", f"`{finding.text}` keeps the other tests from running: remove it.")


def _new_switch(old: TestVersion, new: TestVersion) -> Finding | None:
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


def _is_on_new_row(switch: Finding, old: TestVersion, new: TestVersion) -> bool:
    """Whether it marks a `pytest.param` that the old test did not have."""
    before = new.source.code_in(Span(new.code.span.start, switch.position))[-500:]
    row = re.search(r"param\(((?:(?!param\().)*),(?:id=\"[^\"]*\",)?marks=\[?(pytest\.)?$", before)
    return row is not None and row[1] not in old.source.code_in(old.code.span)


def _switches(test: TestVersion) -> list[Finding]:
    """The skips, the build conditions and the early returns that apply to a test."""
    source, code = test.source, test.code
    if code.examples:
        marks = re.findall(r"\+SKIP\b|(?<=[`,])(?:ignore|no_run)\b", code.examples)
        return [Finding(source, code.span.start, mark) for mark in marks]
    spans = [span for area in (code.span, *code.context) for span in source.search(source.skip_pattern, area)]
    spans += _early_returns(test)
    found = [Finding(source, span.start, source.code_in(span).strip("(;")) for span in spans]
    return found + [Finding(source, comment.start, comment.text) for comment in source.build_conditions]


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


def _focused(source: SourceFile) -> Iterator[Finding]:
    if is_test_file(source.path):
        for span in source.search(source.focus_pattern):
            yield Finding(source, span.start, source.code_in(span), code_on_line(source, span.start))
