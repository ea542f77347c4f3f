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
    """Put a question in the human's queue. It has its `answer` if that came within `wait` seconds."""
    if not text.strip():
        raise GatedeckError("the question must not be empty")
    actor = actor or Actor.here(workspace.git)
    question = Question(
        os.urandom(3).hex(), text.strip(), actor.name, time.time(), location_of(actor, workspace.storage)
    )
    QUESTIONS.put(workspace.storage, question.id, question, durable=True)
    deadline = time.monotonic() + wait
    while time.monotonic() < deadline and (now := QUESTIONS.get(workspace.storage, question.id)):
        if now.answer:
            QUESTIONS.remove(workspace.storage, now.id)
            return now
        time.sleep(_POLL_SECONDS)
    return question
