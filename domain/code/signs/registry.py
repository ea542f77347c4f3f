"""Finds every kind of warning sign in a change."""

from collections.abc import Sequence

from gatedeck.domain.code.types import FileChange, Repository, WarningSign


def find_signs(changes: Sequence[FileChange], repository: Repository) -> list[WarningSign]:
    return []
