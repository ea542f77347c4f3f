"""What a checkout knows of one session: its claims, its questions, and the news that it has not heard."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from gatedeck.domain.agents import messages
from gatedeck.domain.agents.claims import CLAIMS, Claim, ClaimNote, claims_here, claims_of
from gatedeck.domain.agents.messages import News
from gatedeck.domain.agents.sessions import is_located_at, present
from gatedeck.domain.evaluation.recorded_definitions import with_recorded
from gatedeck.domain.ledger.reader import Ledger
from gatedeck.domain.model.agents import Question, Session, SessionLocation
from gatedeck.domain.model.definitions import Mission
from gatedeck.domain.sources.loader import load_missions
from gatedeck.domain.workspace import Workspace

if TYPE_CHECKING:
    from gatedeck.domain.evaluation.result import Evaluation


class SessionContext:
    def __init__(self, workspace: Workspace, session: Session, evaluation: Evaluation | None = None) -> None:
        self._workspace, self._storage, self._session = workspace, workspace.storage, session
        self._evaluation = evaluation

    @cached_property
    def _ledger(self) -> Ledger:
        return self._evaluation.ledger if self._evaluation else self._workspace.ledger()

    @cached_property
    def _missions(self) -> Sequence[Mission]:
        """Closed ones too. Unlike an evaluation, this asks git nothing."""
        if self._evaluation:
            return self._evaluation.definitions.missions
        definitions = load_missions(self._storage, self._workspace.cache)
        return with_recorded(definitions, self._ledger).missions

    @cached_property
    def _claim_notes(self) -> list[ClaimNote]:
        return list(CLAIMS.all(self._storage))

    @cached_property
    def _claims(self) -> list[Claim]:
        return claims_here(self._claim_notes, self._missions, self._ledger) if self._claim_notes else []

    @cached_property
    def _present_sessions(self) -> list[Session]:
        session = self._session
        return [session, *(o for o in present(self._storage) if o.id != session.id and not o.gives_way_to(session))]

    @cached_property
    def own_claims(self) -> list[Claim]:
        return claims_of(self._session, self._present_sessions, self._claims)

    def _questions(self) -> list[Question]:
        return messages.questions_of(self._session, self._present_sessions, messages.QUESTIONS.all(self._storage))

    def unheard_news(self) -> list[News]:
        session, storage = self._session, self._storage
        news = [News(question.id, question.reply) for question in self._questions() if question.answer]
        for message in sorted(messages.MESSAGES.all(storage), key=lambda one: one.time):
            is_located = is_located_at(SessionLocation(*message.location), session, self._present_sessions)
            if is_located or any(claim.owner.id in message.claims for claim in self.own_claims):
                news.append(News(message.id, message.text))
        if messages.ledger_time(storage) != session.ledger_time:
            news += messages.decisions_for(session, storage, self._ledger, self.own_claims, self._claims)
        return news
