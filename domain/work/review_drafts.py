"""Keeps what a reviewer has typed and marked, until they send it."""

from typing import Any

from gatedeck.domain.model.review import Comment, ReviewDraft
from gatedeck.domain.system.json_store import JsonStore
from gatedeck.domain.system.storage import Storage


def _draft(comments: list[list[Any]], **fields: Any) -> ReviewDraft:
    return ReviewDraft([Comment(*comment) for comment in comments], **fields)


_DRAFTS = JsonStore("review-draft", _draft)


def read_draft(storage: Storage, branch: str, work_id: str) -> ReviewDraft:
    return _DRAFTS.get(storage, f"{work_id} {branch}") or ReviewDraft()


def write_draft(storage: Storage, branch: str, work_id: str, draft: ReviewDraft) -> None:
    _DRAFTS.put(storage, f"{work_id} {branch}", draft, durable=True)
