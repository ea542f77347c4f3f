"""Finds what a change renamed, and renames the same things in other files."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from pathlib import PurePosixPath
from typing import NamedTuple

from gatedeck.domain.code.languages.registry import parse
from gatedeck.domain.code.parts import Edit, Kind, Span, Token, apply_edits, span_of
from gatedeck.domain.code.roles import is_code, is_test_file
from gatedeck.domain.code.similarity import MOST_PAIRS, Fingerprint, fingerprint, similarity
from gatedeck.domain.code.source_file import SourceFile
from gatedeck.domain.code.types import FileChange

_ALIKE = 0.75
# Definitions as short as `x = 0` are alike by chance.
_FEWEST_WORDS = 3
# These files are imported by the name of their folder.
_FOLDER_MODULES = ("__init__", "index", "mod")
_WORD = re.compile(r"[\w$]+")
_DOTTED_NAME = re.compile(r"\w+([.:]\w+)+")
# The calls whose string arguments are names.
_REFLECTION = re.compile(r"\b(patch|object|[gs]etattr|hasattr|delattr|spyOn|stub|spy|method|import_module)\([^()]*$")
_IMPORT = re.compile(r"\b(from|import|require|mock|doMock|requireActual|importActual)\(?$")


class _Named(NamedTuple):
    """A definition or a module."""

    name: str
    kind: str
    content: Fingerprint


def find_renames(changes: Sequence[FileChange]) -> dict[str, str]:
    """Maps the old name to the new one, for the definitions and modules of non-test code."""
    code = [change for change in changes if is_code(change.path) and not is_test_file(change.path)]
    old_files = [parse(change.path, change.old) for change in code if change.old is not None]
    new_files = [parse(change.path, change.new) for change in code if change.new is not None]
    renames: dict[str, str] = {}
    for list_names in (_modules, _definitions):
        old, new = list_names(old_files), list_names(new_files)
        gone = old.keys() - new.keys()
        added = new.keys() - old.keys()
        if not gone or not added:
            continue
        found = _substituted_in_tests(changes, gone, added)
        old_left = [_named(name, *old[name]) for name in sorted(gone - found.keys())]
        new_left = [_named(name, *new[name]) for name in sorted(added - set(found.values()))]
        renames |= _alike(old_left, new_left) | found
    return renames


def apply_renames(path: str, text: str, renames: Mapping[str, str]) -> str:
    """Renames identifiers, import paths, dotted strings, and names in documentation tests."""
    if not any(name in text for name in renames):
        return text
    source = parse(path, text)
    spans = [test.span for test in source.tests if test.examples]
    imports = [span_of(node) for node in source.nodes(*source.import_types)]
    edits = [Edit(*span, _replace_words(source.text_in(span), renames)) for span in spans]
    for index, token in enumerate(source.tokens):
        span = Span(token.start, token.end)
        if token.kind is Kind.NAME and token.text in renames and token.text.isidentifier():
            edits.append(Edit(*span, renames[token.text].replace("-", "_")))
        elif token.kind is Kind.STRING and any(name in token.text for name in renames):
            before = source.code_in(Span(source.tokens[max(index - 8, 0)].start, token.start))
            if _IMPORT.search(before) or any(statement.contains(token.start) for statement in imports):
                edits.append(Edit(*span, _replace_words(source.text_in(span), renames, r"[\w$-]+")))
            elif _DOTTED_NAME.fullmatch(token.text) or _REFLECTION.search(before):
                edits.append(Edit(*span, _replace_words(source.text_in(span), renames)))
    renamed = apply_edits(source.data, edits)
    if renamed == source.text:
        return text
    return renamed


def _replace_words(text: str, renames: Mapping[str, str], word: str = _WORD.pattern) -> str:
    return re.sub(word, lambda match: renames.get(match[0], match[0]), text)


def _definitions(files: Iterable[SourceFile]) -> dict[str, tuple[str, list[Token]]]:
    """The kind and the tokens of each definition, by its name."""
    found = {}
    for source in files:
        for definition in source.definitions:
            if not source.is_in_inline_test(definition.node.start_byte):
                kind = "function" if definition.function else definition.node.type
                found[definition.name] = (kind, source.tokens_in(span_of(definition.node)))
    return found


def _modules(files: Iterable[SourceFile]) -> dict[str, tuple[str, list[Token]]]:
    found = {}
    for source in files:
        path = PurePosixPath(source.path)
        name = path.parent.name if path.stem in _FOLDER_MODULES else path.stem
        # Go and Java import no file by its name.
        if name and path.suffix not in (".go", ".java"):
            found[name] = ("module", source.tokens)
    return found


def _named(name: str, kind: str, tokens: list[Token]) -> _Named:
    return _Named(name, kind, fingerprint([token.text for token in tokens if token.text != name]))


def _alike(old: list[_Named], new: list[_Named]) -> dict[str, str]:
    """Pairs each old one with the new one that is most like it, unless several are equally so."""
    if len(old) * len(new) > MOST_PAIRS:
        return {}
    scored = []
    for before in old:
        if before.content.total() <= _FEWEST_WORDS:
            continue
        scores = sorted((similarity(before.content, one.content), one.name) for one in new if one.kind == before.kind)
        if scores and scores[-1][0] >= _ALIKE and (len(scores) == 1 or scores[-2][0] < scores[-1][0]):
            scored.append((scores[-1][0], before.name, scores[-1][1]))
    renames: dict[str, str] = {}
    for _, old_name, new_name in sorted(scored, reverse=True):
        if new_name not in renames.values():
            renames[old_name] = new_name
    return renames


def _substituted_in_tests(changes: Sequence[FileChange], gone: set[str], added: set[str]) -> dict[str, str]:
    """The names that the tests replace, always by the same one, on lines that are otherwise as they were."""
    replacements: dict[str, Counter[str]] = defaultdict(Counter)
    for change in changes:
        if change.old is None or change.new is None or not any(name in change.old for name in gone):
            continue
        old, new = _test_lines(parse(change.path, change.old)), _test_lines(parse(change.path, change.new))
        # With the candidates masked, a line that differs only by a rename is equal to its old version.
        candidates = gone | added
        masked = [[tuple("" if word in candidates else word for word in line) for line in side] for side in (old, new)]
        for start, new_start, size in SequenceMatcher(None, masked[0], masked[1]).get_matching_blocks():
            for old_line, new_line in zip(old[start : start + size], new[new_start : new_start + size], strict=True):
                for before, after in zip(old_line, new_line, strict=True):
                    if before in gone and after in added:
                        replacements[before][after] += 1
    return {name: next(iter(counts)) for name, counts in replacements.items() if len(counts) == 1}


def _test_lines(source: SourceFile) -> list[list[str]]:
    lines: dict[int, list[str]] = defaultdict(list)
    is_all_tests = is_test_file(source.path)
    for token in source.tokens:
        if is_all_tests or source.is_in_inline_test(token.start):
            lines[source.line_at(token.start)] += _WORD.findall(token.text)
    return list(lines.values())
