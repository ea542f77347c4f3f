"""Finds the open comments of a review, and where their lines are now."""

from collections.abc import Sequence

from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.records import REPLY, REVIEW
from gatedeck.domain.model.review import Comment
from gatedeck.domain.work.decided_edits import records_of_this_work
from gatedeck.domain.work.mission_state import MissionState

_LEAST_SHARE_FOR_A_RENAME = 0.5


def open_comments(gate: Gate, context: MissionState) -> list[Comment]:
    """A passing review resolves them all. A human's comment is resolved only by a human."""
    comments: dict[str, Comment] = {}
    valid = {entry.id for entry in context.valid_decisions(gate.id, REVIEW, REPLY)}
    for record in records_of_this_work(gate, context, REVIEW, REPLY):
        resolved = []
        if record.kind == REPLY:
            reply = record.data_of(REPLY)
            if reply["resolves"]:
                resolved = [reply["to"]]
            if comment := comments.get(reply["to"]):
                replies = [*comment.replies, f"{record.who}: {record.comment}"]
                comments[comment.id] = comment._replace(replies=replies, is_answered=not record.by_human)
        elif record.failed:
            comments = {key: one._replace(is_answered=False) for key, one in comments.items()}
            for stored in record.data_of(REVIEW).get("comments", ()):
                # Two clones can each have given out the same number.
                key = f"{stored['id']}-{record.id[-4:]}" if stored["id"] in comments else stored["id"]
                comments[key] = Comment.from_stored(stored)._replace(id=key, by=record.who, by_human=record.by_human)
        else:
            resolved = list(comments)
        is_a_humans = record.by_human and record.id in valid
        comments = {
            key: one for key, one in comments.items() if key not in resolved or (one.by_human and not is_a_humans)
        }
    return list(comments.values())


def _lines_of(path: str, entry: str, context: MissionState) -> list[bytes] | None:
    from gatedeck.domain.git.diff import read_blobs

    if entry.startswith("100") and entry == context.tree.entry(path):
        content: bytes | None = context.checkout.storage.read(path)
    else:
        content = read_blobs(context.checkout, {path: entry}).get(path)
    # Reformatting may indent a line, and git may change its ending.
    return None if content is None else [line.strip() for line in content.split(b"\n")]


def _new_place(line: int, old: Sequence[bytes], new: Sequence[bytes]) -> int:
    """Gives a line's number in the new version. One that was edited is placed in what has replaced it."""
    from difflib import SequenceMatcher

    index = min(line, len(old)) - 1
    opcodes = SequenceMatcher(None, old, new).get_opcodes()
    tag, start, _, new_start, new_end = next(opcode for opcode in opcodes if opcode[1] <= index < opcode[2])
    if tag != "equal" and old.count(old[index]) == new.count(old[index]) == 1:
        return new.index(old[index]) + 1
    return max(1, min(new_start + index - start + 1, new_end))


def _renamed_to(old: Sequence[bytes], context: MissionState) -> str:
    """Finds the new file that has most of a removed file's lines."""
    lines, best, best_count = set(old), "", _LEAST_SHARE_FOR_A_RENAME * len(set(old))
    for path, (before, after) in context.inputs.changed_files.items():
        count = 0 if before else len(lines.intersection(_lines_of(path, after, context) or ()))
        if count > best_count:
            best, best_count = path, count
    return best


def at_its_current_place(comment: Comment, context: MissionState) -> Comment:
    if not comment.path or comment.is_on_removed or comment.entry == context.tree.entry(comment.path):
        return comment
    old = _lines_of(comment.path, comment.entry, context)
    path = comment.path
    if old and not context.tree.entry(path):
        path = _renamed_to(old, context) or path
    entry = context.tree.entry(path)
    new = _lines_of(path, entry, context)
    if not (old and new):
        return comment._replace(is_outdated=True)
    if not comment.line:
        return comment._replace(path=path, entry=entry)
    line = _new_place(comment.line, old, new)
    last_line = max(line, _new_place(comment.last_line, old, new))
    is_outdated = old[comment.line - 1 : comment.last_line] != new[line - 1 : last_line]
    return comment._replace(path=path, entry=entry, line=line, last_line=last_line, is_outdated=is_outdated)
