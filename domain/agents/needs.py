"""The human's queue: all that waits for them in any worktree, oldest first."""

from collections.abc import Iterator

from gatedeck.domain.agents.messages import QUESTIONS
from gatedeck.domain.agents.room import Room
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.model.agents import GAVE_UP, GONE, IDLE, WAITING, Need
from gatedeck.domain.model.board import FINISHED, PENDING, READY, GateStatus, needs_human
from gatedeck.domain.model.paths import LEDGER
from gatedeck.domain.model.records import COMPLETION, RELEASE
from gatedeck.domain.system.storage import lstat
from gatedeck.domain.text import join_first, one_line


def _last_change(evaluation: Evaluation, *paths: str) -> float:
    found = (lstat(evaluation.checkout.storage.path(path)) for path in paths)
    return max((one.st_mtime for one in found if one), default=0)


def _is_early(status: GateStatus, evaluation: Evaluation) -> bool:
    """Tells whether it is too early to judge a gate, because its sub-mission is blocked or nobody has begun it."""
    context = evaluation.context(status.gate)
    owner_id = status.gate.owner
    if owner_id in context.blocked:
        return True
    if owner_id not in context.subs:
        return False
    work_state = context.work_state(owner_id)
    is_begun = work_state.claims or work_state.done or context.work_state(context.mission.id).claims
    return status.state == PENDING and not is_begun


def _gates(room: Room, home: str) -> Iterator[Need]:
    for status in filter(needs_human, room.board.gates):
        root = status.worktree or home
        evaluation = room.evaluations[root]
        waits = [a.session.since for a in room.agents if a.worktree == root and status.id in a.session.gates]
        if waits or not _is_early(status, evaluation):
            since = min(waits, default=_last_change(evaluation, status.gate.file, *(status.changed or ())[:20]))
            yield Need("gate", since, f"{status.id}: {one_line(status.gist)}", root, status)


def _agents(room: Room) -> Iterator[Need]:
    asked_of_you = {status.id for status in room.board.gates if needs_human(status)}
    for agent in room.agents:
        session = agent.session
        # A question, or a gate that a human answers, is in the queue by itself.
        is_listed = any(not one.answer for one in agent.questions) or asked_of_you.intersection(session.gates)
        if session.state == WAITING and not is_listed:
            yield Need("agent", session.since, f"{agent.name} waits: {session.note}", agent.worktree, agent)
        elif session.state == GAVE_UP:
            yield Need("abandoned", session.since, f"{agent.name} gave up: {session.note}", agent.worktree, agent)
        elif session.state == GONE and (agent.claims or (session.gates and not is_listed)):
            if agent.claims:
                left = f"still holds {join_first(agent.claims)}"
            else:
                left = f"left {join_first(session.gates)} unmet"
            yield Need("abandoned", session.since, f"{agent.name} is gone, and {left}", agent.worktree, agent)
        elif session.state == IDLE and agent.questions:
            yield Need(
                "agent", session.since, f"{agent.name} is idle; prompt it to hear your answer", agent.worktree, agent
            )
        elif agent.unfinished:
            text = f"{agent.name} stopped without completing {join_first(agent.unfinished)}"
            yield Need("abandoned", session.since, text, agent.worktree, agent)


def _unmerged(room: Room) -> Iterator[Need]:
    """Finds finished work that no other worktree has merged, in worktrees where no agent is busy."""
    busy = {agent.worktree for agent in room.agents if agent.session.state not in (IDLE, GONE)}
    for mission in room.board.missions:
        for unit in mission.with_subs:
            if not unit.worktree or unit.worktree in busy or unit.state not in FINISHED:
                continue
            there = room.evaluations[unit.worktree]
            done = there.ledger.last(unit.id, COMPLETION)
            if not done:
                continue
            copies = sum(other.ledger.last(unit.id, COMPLETION) == done for other in room.evaluations.values())
            if copies == 1:
                text = f"{unit.id} is done on {there.board.branch}, and not merged"
                if unit.recheck:
                    text += "; its gates no longer hold there"
                yield Need("merge", _last_change(there, done[0].path), text, unit.worktree, unit)


def _given_back(root: str, evaluation: Evaluation) -> Iterator[Need]:
    for mission in evaluation.board.missions:
        for sub in mission.sub_missions:
            if sub.state != READY:
                continue
            claims = evaluation.context(sub.sub).work_state(sub.id).claims
            if not claims:
                continue
            record = claims[-1]
            is_made_here = record.branch == evaluation.board.branch
            if record.kind == RELEASE and record.actor["role"] == "agent" and record.changes and is_made_here:
                since = _last_change(evaluation, f"{LEDGER}/{record.file_name}")
                yield Need("abandoned", since, f"{record.who} gave {sub.id} back unfinished", root, sub)


def needs(room: Room) -> list[Need]:
    home_root = next(iter(room.evaluations))
    found = [*_gates(room, home_root), *_agents(room), *_unmerged(room)]
    for root, evaluation in room.evaluations.items():
        found += _given_back(root, evaluation)
        for question in QUESTIONS.all(evaluation.checkout.storage):
            if not question.answer:
                found.append(Need("question", question.time, f"{question.by} asks: {question.text}", root, question))
    return sorted(found, key=lambda need: need.since)
