"""Pairs the tests before a change with those after it."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from gatedeck.domain.code.definitions import describe_test
from gatedeck.domain.code.languages.registry import parse
from gatedeck.domain.code.meaning import meaning_of_test
from gatedeck.domain.code.parts import Kind, TestCode, Token
from gatedeck.domain.code.renames import apply_renames
from gatedeck.domain.code.similarity import MOST_PAIRS, Fingerprint, fingerprint, similarity
from gatedeck.domain.code.source_file import SourceFile
from gatedeck.domain.code.types import FileChange

# How alike a test must stay to be the same one, if it keeps its name, and if it does not.
_ALIKE_WITH_NAME = 0.4
_ALIKE = 0.7
_ALIKE_NAME = 0.75
# A string passed to these is a message or a label, and no part of what is tested.
_MESSAGE_CALLS = ("Error", "Errorf", "Fatal", "Fatalf", "Log", "Logf", "Run", "fail", "parametrize")


class TestVersion:
    """A test on one side of the change. An old one is compared as it reads with the change's renames applied."""

    __test__ = False

    def __init__(self, source: SourceFile, code: TestCode, renamed: tuple[SourceFile, TestCode] | None = None) -> None:
        self.source = source
        self.code = code
        self.definition = describe_test(source, code)
        self._source, self._code = renamed or (source, code)
        self.name = self._code.name
        self.place = (source.path, self._code.suite, self.name)
        self.meaning = meaning_of_test(*renamed) if renamed else self.definition.meaning

    @cached_property
    def tokens(self) -> list[Token]:
        """Its tokens, without its name."""
        if self._code.examples:
            words = re.findall(r"\w+|\S", self._code.examples)
            return [Token(Kind.NAME if word.isidentifier() else Kind.CONSTANT, word, 0, 0) for word in words]
        name = self._code.name_node
        tokens = self._source.tokens_in(self._code.span)
        return [token for token in tokens if name is None or not name.start_byte <= token.start < name.end_byte]

    @cached_property
    def content(self) -> Fingerprint:
        return fingerprint([token.text for token in self.tokens])

    @cached_property
    def name_words(self) -> Fingerprint:
        return fingerprint([word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[^\W_]", self.name)])

    @cached_property
    def values(self) -> set[str]:
        return values_in(self.tokens)

    @cached_property
    def names(self) -> set[str]:
        return {token.text for token in self.tokens if token.kind is Kind.NAME}

    def means_the_same(self, new: "TestVersion") -> bool:
        return new.meaning in (self.meaning, self.definition.meaning)


class Matching(NamedTuple):
    pairs: list[tuple[TestVersion, TestVersion]]
    # The old tests and the new ones that are in no pair.
    removed: list[TestVersion]
    added: list[TestVersion]


def values_in(tokens: Sequence[Token]) -> set[str]:
    """The literals among the tokens, without the messages of failures and the labels of pytest's parameters."""
    values = set()
    is_label = False
    for index, token in enumerate(tokens):
        if token.text == "=" and tokens[index - 1].text == "ids" and tokens[index - 2].text == ",":
            is_label = True
        elif token.text in ("]", ")"):
            is_label = False
        is_message = index > 2 and tokens[index - 2].text in _MESSAGE_CALLS and tokens[index - 3].text == "."
        if token.kind is Kind.CONSTANT or (token.kind is Kind.STRING and not is_message and not is_label):
            values.add(token.text)
    return values


def match_tests(changes: Sequence[FileChange], renames: Mapping[str, str]) -> Matching:
    return _match(tuple(changes), tuple(renames.items()))


@lru_cache(maxsize=2)
def _match(changes: tuple[FileChange, ...], renames: tuple[tuple[str, str], ...]) -> Matching:
    matching = Matching([], [], [])
    for change in changes:
        matching.removed.extend(_old_tests(change, dict(renames)))
        source = parse(change.path, change.new)
        matching.added.extend(TestVersion(source, test) for test in source.tests)
    # From the surest evidence to the weakest.
    matching = _pair_equal(matching, lambda test: (test.place, test.meaning))
    matching = _pair_equal(matching, lambda test: (test.name, test.meaning))
    matching = _pair_equal(matching, lambda test: test.place)
    matching = _pair_equal(matching, lambda test: test.meaning)
    matching = _pair_equal(matching, lambda test: test.definition.meaning)
    return _pair_alike(matching)


def _old_tests(change: FileChange, renames: Mapping[str, str]) -> list[TestVersion]:
    source = parse(change.path, change.old)
    if not source.tests:
        return []
    renamed = parse(change.path, apply_renames(change.path, source.text, renames))
    if renamed.text == source.text or len(renamed.tests) != len(source.tests):
        return [TestVersion(source, test) for test in source.tests]
    return [
        TestVersion(source, test, (renamed, other)) for test, other in zip(source.tests, renamed.tests, strict=True)
    ]


def _pair_equal(matching: Matching, key: Callable[[TestVersion], Hashable]) -> Matching:
    waiting = defaultdict(list)
    for new in reversed(matching.added):
        waiting[key(new)].append(new)
    pairs = []
    for old in matching.removed:
        if waiting[key(old)]:
            pairs.append((old, waiting[key(old)].pop()))
    return _with_pairs(matching, pairs)


def _pair_alike(matching: Matching) -> Matching:
    """Pairs the tests that were edited and also moved or renamed."""
    by_name = defaultdict(list)
    for new in matching.added:
        by_name[new.name].append(new)
    can_compare_all = len(matching.removed) * len(matching.added) <= MOST_PAIRS
    scored = []
    for old in matching.removed:
        for new in matching.added if can_compare_all else by_name[old.name]:
            score = similarity(old.content, new.content)
            if score >= _ALIKE_WITH_NAME and _has_alike_name(old, new):
                scored.append((score + similarity(old.name_words, new.name_words), old, new))
            elif score >= _ALIKE and _keeps_most_values(old, new):
                scored.append((score, old, new))
    pairs = []
    taken: set[TestVersion] = set()
    for _, old, new in sorted(scored, key=lambda entry: -entry[0]):
        if old not in taken and new not in taken:
            pairs.append((old, new))
            taken |= {old, new}
    return _with_pairs(matching, pairs)


def _has_alike_name(old: TestVersion, new: TestVersion) -> bool:
    if old.name == new.name:
        return True
    return old.source.path == new.source.path and similarity(old.name_words, new.name_words) >= _ALIKE_NAME


def _keeps_most_values(old: TestVersion, new: TestVersion) -> bool:
    """Short tests of one function all look alike. Their values tell them apart."""
    return 3 * len(old.values & new.values) >= 2 * len(old.values)


def _with_pairs(matching: Matching, pairs: list[tuple[TestVersion, TestVersion]]) -> Matching:
    paired = {test for pair in pairs for test in pair}
    removed = [test for test in matching.removed if test not in paired]
    added = [test for test in matching.added if test not in paired]
    return Matching(matching.pairs + pairs, removed, added)
