"""Puts an agent's question in the human's queue."""

import os
import time

from gatedeck.domain.agents.messages import QUESTIONS
from gatedeck.domain.agents.sessions import location_of
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.agents import Question
from gatedeck.domain.workspace import Workspace

_POLL_SECONDS = 0.2


def ask(workspace: Workspace, text: str, *, wait: float = 0, actor: Actor | None = None) -> Question:
    """Puts a question in the human's queue. The result has an `answer` if one came within `wait` seconds."""
    if not text.strip():
        raise GatedeckError("the question must not be empty")
    actor = actor or Actor.here(workspace.git)
    question = Question(
        os.urandom(3).hex(), text.strip(), actor.name, time.time(), location_of(actor, workspace.storage)
    )
    QUESTIONS.put(workspace.storage, question.id, question, durable=True)
    deadline = time.monotonic() + wait
    while time.monotonic() < deadline:
        stored = QUESTIONS.get(workspace.storage, question.id)
        if stored is None:
            break
        if stored.answer:
            QUESTIONS.remove(workspace.storage, stored.id)
            return stored
        time.sleep(_POLL_SECONDS)
    return question
