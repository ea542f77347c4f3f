"""An agent's question, its human's answer, and the human's pause switch."""

import os
import time

from ..actor import Actor
from ..agents.news import QUESTIONS
from ..agents.pause import PAUSES, Pause
from ..agents.seating import seat_of
from ..agents.sessions import Question
from ..errors import GatedeckError, RefusedError
from ..words import some
from ..workspace import Workspace

_POLL_SECONDS = 0.2
LONGEST_ANSWER = 1500


def _human(workspace: Workspace, actor: Actor | None, what: str) -> Actor:
    actor = actor or Actor.here(workspace.git)
    if not actor.is_human:
        raise RefusedError(f"only a human can {what}, and this shell is an agent's; they can do it in the dashboard")
    return actor


def ask(workspace: Workspace, text: str, *, wait: float = 0, actor: Actor | None = None) -> Question:
    """Put a question in the human's queue. It has its `answer` if that came within `wait` seconds."""
    if not text.strip():
        raise GatedeckError("the question must not be empty")
    actor = actor or Actor.here(workspace.git)
    question = Question(os.urandom(3).hex(), text.strip(), actor.name, time.time(), seat_of(actor, workspace.storage))
    QUESTIONS.put(workspace.storage, question.id, question, durable=True)
    deadline = time.monotonic() + wait
    while time.monotonic() < deadline and (now := QUESTIONS.get(workspace.storage, question.id)):
        if now.answer:
            QUESTIONS.remove(workspace.storage, now.id)
            return now
        time.sleep(_POLL_SECONDS)
    return question


def answer(workspace: Workspace, text: str, question: str = "", *, actor: Actor | None = None) -> Question:
    """Of any worktree. Without an id, the only open question."""
    actor = _human(workspace, actor, "answer")
    if not 0 < len(text.strip()) <= LONGEST_ANSWER:
        raise GatedeckError(f"an answer has from 1 to {LONGEST_ANSWER:,} characters")
    found = [
        (storage, one)
        for storage in workspace.every_storage()
        for one in QUESTIONS.all(storage)
        if question in ("", one.id) and not one.answer
    ]
    if len(found) != 1:
        ids = some([one.id for _, one in found], 6)
        raise RefusedError(f"say which, with --to: {ids}" if found else f"there is no open question {question}".strip())
    storage, asked = found[0]
    answered = asked._replace(answer=text.strip(), answered_by=actor.name)
    QUESTIONS.put(storage, asked.id, answered, durable=True)
    return answered


def pause(workspace: Workspace, on: bool = True, *, actor: Actor | None = None) -> None:
    """While it is on, the hooks of every worktree let each agent stop and edit. The gates judge as ever."""
    if on:
        PAUSES.put(workspace.storage, "", Pause(_human(workspace, actor, "pause the supervisor").name, time.time()))
    for storage in () if on else workspace.every_storage():
        PAUSES.remove(storage, "")
