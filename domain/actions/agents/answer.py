"""Answers an agent's question, or grants the paths that it asks for."""

from collections.abc import Sequence

from gatedeck.domain.actions.decide.common import as_human, require_human
from gatedeck.domain.agents.messages import QUESTIONS
from gatedeck.domain.agents.wake import wake_agents
from gatedeck.domain.errors import ChangedError, GatedeckError, RefusedError
from gatedeck.domain.evaluation.result import valid_context
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.agents import Question
from gatedeck.domain.model.record_data import GrantData
from gatedeck.domain.model.records import GRANT, Record
from gatedeck.domain.recorder import append
from gatedeck.domain.text import join_first
from gatedeck.domain.work.mission_state import binding
from gatedeck.domain.workspace import Workspace

LONGEST_ANSWER = 1500


def _open_question(workspace: Workspace, question_id: str) -> tuple[Workspace, Question]:
    found = [
        (Workspace(storage.root), one)
        for storage in workspace.every_storage()
        for one in QUESTIONS.all(storage)
        if question_id in ("", one.id) and not one.answer
    ]
    if not found:
        raise RefusedError(f"there is no open question {question_id}".strip())
    if len(found) > 1:
        raise RefusedError(f"say which, with --to: {join_first([one.id for _, one in found], 6)}")
    return found[0]


def _deliver(there: Workspace, asked: Question, text: str, actor: Actor) -> Question:
    answered = asked._replace(answer=text.strip(), answered_by=actor.name)
    QUESTIONS.put(there.storage, asked.id, answered, durable=True)
    wake_agents(there)
    return answered


def answer(workspace: Workspace, text: str, question: str = "", *, actor: Actor | None = None) -> Question:
    """Answers an open question in any worktree. Without an id, there must be only one."""
    actor = require_human(workspace, actor, "answer")
    if not 0 < len(text.strip()) <= LONGEST_ANSWER:
        raise GatedeckError(f"an answer has from 1 to {LONGEST_ANSWER:,} characters")
    there, asked = _open_question(workspace, question)
    if asked.paths:
        text = f"{text.strip()} (No path is granted.)"
    return _deliver(there, asked, text, actor)


def grant(
    workspace: Workspace,
    question: str = "",
    *,
    reason: str = "",
    actor: Actor | None = None,
    seen: Sequence[str] | None = None,
) -> Record:
    """Lets the work change the paths that a question asks for. `seen` are the paths that the human was shown."""
    actor = require_human(workspace, actor, "grant a path")
    there, asked = _open_question(workspace, question)
    if not asked.paths:
        raise RefusedError("this question asks for no path; answer it in words")
    if seen is not None and list(seen) != list(asked.paths):
        raise ChangedError("the question has changed; look at it again")
    evaluation = there.evaluate()
    context = valid_context(evaluation, evaluation.owner(asked.work))
    data = GrantData(paths=list(asked.paths), asked=asked.text, reason=reason.strip()[:LONGEST_ANSWER])
    actor = as_human(context, actor, "answer --grant")
    record = append(context, GRANT, asked.work, actor, data, bound_to=binding(asked.work, sorted(asked.paths)))
    # Where several reviewers must sign, the question stays open for the next.
    if any(entry.id == record.id for entry in there.refreshed(context).valid_decisions(asked.work, GRANT)):
        _deliver(there, asked, f"Yes, you may change it now. {data['reason']}", actor)
    return record
