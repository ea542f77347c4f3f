"""What a change did to the tests: which are lost, which are new, and which are edited."""

from collections.abc import Mapping, Sequence

from gatedeck.domain.code.languages.registry import parse
from gatedeck.domain.code.matching import Matching, TestVersion, match_tests, values_in
from gatedeck.domain.code.parts import Kind, span_of
from gatedeck.domain.code.similarity import MOST_PAIRS
from gatedeck.domain.code.source_file import SourceFile
from gatedeck.domain.code.types import FileChange, TestDefinition

# A merged test may be written with other assertions, so not all of its calls need to remain.
_SHARE_OF_CALLS = 0.6


def lost_tests(changes: Sequence[FileChange], renames: Mapping[str, str]) -> list[TestDefinition]:
    """The old tests that are gone, other than by a move, a rename, a reformatting, a merge or a split."""
    matching = match_tests(changes, renames)
    if not matching.removed:
        return []
    successors = _successors(changes, matching)
    # Where a test was there twice, one copy is enough.
    remaining = {(new.place[:2], new.meaning) for _, new in matching.pairs}
    documented = {place.name for change in changes for place in parse(change.path, change.new).documentation().values()}
    lost = []
    for old in matching.removed:
        # An example goes with the definition that it documents.
        is_obsolete = old.code.examples and old.name not in documented
        if old not in successors and (old.place[:2], old.meaning) not in remaining and not is_obsolete:
            lost.append(old.definition)
    return lost


def new_tests(changes: Sequence[FileChange], renames: Mapping[str, str]) -> list[TestDefinition]:
    """The tests that are neither old ones, nor edits of old ones, nor made by merging or splitting old ones."""
    matching = match_tests(changes, renames)
    derived = {new for tests in _successors(changes, matching).values() for new in tests}
    return [new.definition for new in matching.added if new not in derived]


def edited_tests(
    changes: Sequence[FileChange], renames: Mapping[str, str]
) -> list[tuple[TestDefinition, TestDefinition]]:
    """The old and the new version of each test whose meaning changed by more than the renames."""
    pairs = match_tests(changes, renames).pairs
    return [(old.definition, new.definition) for old, new in pairs if not old.means_the_same(new)]


def _successors(changes: Sequence[FileChange], matching: Matching) -> dict[TestVersion, list[TestVersion]]:
    """For each removed test that was merged or split, the tests that now have its values and make its calls."""
    if not matching.removed:
        return {}
    tables = {change.path: _new_table_values(change) for change in changes}
    # Each candidate, with the values that it has. A test that reads a table gains the table's new rows.
    candidates = {new: new.values | _rows_read_by(new, tables) for new in matching.added}
    for old, new in matching.pairs:
        rows = _rows_read_by(new, tables)
        if rows or len(new.tokens) > len(old.tokens) or new.values - old.values:
            candidates[new] = new.values | rows
    if len(matching.removed) * len(candidates) > MOST_PAIRS:
        return {}
    successors = {}
    for old in matching.removed:
        calls = _calls(old)
        if not calls and not old.values:
            continue
        if old.values:
            related = [new for new in candidates if len(calls & new.names) >= _SHARE_OF_CALLS * len(calls)]
        else:
            related = [new for new in candidates if calls <= new.names]
        merged = [new for new in related if old.values <= candidates[new]]
        # The parts of a split test are new, and consist mostly of its values.
        parts = [
            new for new in matching.added if new.names & calls and len(new.values & old.values) > len(new.values) / 2
        ]
        if merged:
            successors[old] = merged[:1]
        elif parts and old.values <= {value for new in parts for value in new.values}:
            successors[old] = parts
    return successors


def _calls(test: TestVersion) -> set[str]:
    neighbours = zip(test.tokens, test.tokens[1:], strict=False)
    return {token.text for token, following in neighbours if token.kind is Kind.NAME and following.text == "("}


def _rows_read_by(test: TestVersion, tables: dict[str, dict[str, set[str]]]) -> set[str]:
    return {value for name, values in tables[test.source.path].items() if name in test.names for value in values}


def _new_table_values(change: FileChange) -> dict[str, set[str]]:
    """The values of each constant or helper that gained some, by its name."""
    source = parse(change.path, change.new)
    if not source.tests:
        return {}
    old = _values_by_name(parse(change.path, change.old))
    return {name: values for name, values in _values_by_name(source).items() if values - old.get(name, set())}


def _values_by_name(source: SourceFile) -> dict[str, set[str]]:
    tests = {test.name for test in source.tests}
    return {
        one.name: values_in(source.tokens_in(span_of(one.node))) for one in source.definitions if one.name not in tests
    }
