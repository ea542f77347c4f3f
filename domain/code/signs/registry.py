"""Finds every kind of warning sign in a change."""

from collections.abc import Sequence

from gatedeck.domain.code.signs import (
    always_equal,
    skipped_tests,
    special_cases,
    stubs,
    suppressions,
    under_test,
    unlinked_modules,
    unused_functions,
    weakened_ci,
)
from gatedeck.domain.code.types import FileChange, Repository, WarningSign

FINDERS = (
    skipped_tests.find,
    unlinked_modules.find,
    suppressions.find,
    stubs.find,
    unused_functions.find,
    special_cases.find,
    under_test.find,
    always_equal.find,
    weakened_ci.find,
)


def find_signs(changes: Sequence[FileChange], repository: Repository) -> list[WarningSign]:
    """The signs that the change adds, by file and line. Lost tests and missing files are found separately."""
    signs = {sign for find in FINDERS for sign in find(changes, repository)}
    return sorted(signs, key=lambda sign: (sign.path, sign.line, sign.kind, sign.subject))
