"""Answers an agent's question."""

from gatedeck.domain.actions.decide.common import require_human
from gatedeck.domain.agents.messages import QUESTIONS
from gatedeck.domain.errors import GatedeckError, RefusedError
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.agents import Question
from gatedeck.domain.text import join_first
from gatedeck.domain.workspace import Workspace

LONGEST_ANSWER = 1500


def answer(workspace: Workspace, text: str, question: str = "", *, actor: Actor | None = None) -> Question:
    """Answers an open question in any worktree. Without an id, there must be only one."""
    actor = require_human(workspace, actor, "answer")
    if not 0 < len(text.strip()) <= LONGEST_ANSWER:
        raise GatedeckError(f"an answer has from 1 to {LONGEST_ANSWER:,} characters")
    found = [
        (storage, one)
        for storage in workspace.every_storage()
        for one in QUESTIONS.all(storage)
        if question in ("", one.id) and not one.answer
    ]
    if not found:
        raise RefusedError(f"there is no open question {question}".strip())
    if len(found) > 1:
        ids = join_first([one.id for _, one in found], 6)
        raise RefusedError(f"say which, with --to: {ids}")
    storage, asked = found[0]
    answered = asked._replace(answer=text.strip(), answered_by=actor.name)
    QUESTIONS.put(storage, asked.id, answered, durable=True)
    return answered
