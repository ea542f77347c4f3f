"""Puts an agent's question in the human's queue."""

import os
import re
import time
from collections.abc import Sequence

from gatedeck.domain.agents.edit_policy import is_the_record
from gatedeck.domain.agents.messages import QUESTIONS
from gatedeck.domain.agents.repositories import register_repository
from gatedeck.domain.agents.session_context import SessionContext
from gatedeck.domain.agents.sessions import SESSIONS, location_of
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.evaluation.current_work import work_in_hand_if_any
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.agents import Question, SessionLocation
from gatedeck.domain.model.definitions import PROJECT
from gatedeck.domain.workspace import Workspace

_POLL_SECONDS = 0.2


def _inside(workspace: Workspace, path: str) -> str:
    """Gives a path from the workspace's root. A relative one is taken to start there."""
    relative = os.path.relpath(os.path.realpath(os.path.join(workspace.root, path)), workspace.root)
    if relative == "." or relative.split("/")[0] in ("..", ".git") or is_the_record(relative):
        raise GatedeckError(f"{path} cannot be granted; name a file or a folder of the project")
    if re.search(r"[*?]", relative):
        raise GatedeckError(f"{path} is a pattern; name each file, or their folder")
    return relative


def _work_of(workspace: Workspace, location: SessionLocation) -> str:
    """Gives the id of the work that the asker has claimed, or else of the work that this checkout is for."""
    session = SESSIONS.get(workspace.storage, location.session)
    if session and (claims := SessionContext(workspace, session).own_claims):
        return claims[0].owner.id
    owner = work_in_hand_if_any(workspace.evaluate())
    return owner.id if owner else PROJECT


def ask(
    workspace: Workspace, text: str, *, allow: Sequence[str] = (), wait: float = 0, actor: Actor | None = None
) -> Question:
    """Puts a question in the human's queue. The result has an `answer` if one came within `wait` seconds.

    With `allow`, it asks to change those paths, and `text` says why.
    """
    if not (text.strip() or allow):
        raise GatedeckError("the question must not be empty")
    actor = actor or Actor.here(workspace.git)
    location = location_of(actor, workspace.storage)
    question = Question(os.urandom(3).hex(), text.strip(), actor.name, time.time(), location)
    if allow:
        paths = list(dict.fromkeys(_inside(workspace, path) for path in allow))
        question = question._replace(paths=paths, work=_work_of(workspace, location))
    QUESTIONS.put(workspace.storage, question.id, question, durable=True)
    register_repository(workspace)
    return wait_for_answer(workspace, question, wait)


def wait_for_answer(workspace: Workspace, question: Question, seconds: float) -> Question:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        stored = QUESTIONS.get(workspace.storage, question.id)
        if stored is None:
            break
        if stored.answer:
            QUESTIONS.remove(workspace.storage, stored.id)
            return stored
        time.sleep(_POLL_SECONDS)
    return question
