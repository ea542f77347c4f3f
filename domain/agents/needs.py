"""The human's queue: all that waits for them in any worktree, oldest first."""

import time
from collections.abc import Collection, Iterator, Sequence

from gatedeck.domain.agents.messages import QUESTIONS
from gatedeck.domain.agents.room import Room
from gatedeck.domain.agents.states import has_changes
from gatedeck.domain.agents.wake import WAKING_SECONDS
from gatedeck.domain.checkouts.landing import is_landing
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.gates.registry import kind_of
from gatedeck.domain.model.agents import DONE, GAVE_UP, GONE, IDLE, IN_PLAN_MODE, WAITING, Agent, Need
from gatedeck.domain.model.board import (
    COMMAND,
    FAILED,
    FINISHED,
    PENDING,
    READY,
    Board,
    GateStatus,
    MissionStatus,
    needs_human,
)
from gatedeck.domain.model.launching.autopilot import NEEDS_YOU
from gatedeck.domain.model.launching.launch import Launch
from gatedeck.domain.model.paths import LEDGER
from gatedeck.domain.model.records import COMPLETION, RELEASE
from gatedeck.domain.model.traits import Approval
from gatedeck.domain.reports.review_page import decisions_beside
from gatedeck.domain.system.logs import log_path
from gatedeck.domain.system.storage import lstat
from gatedeck.domain.text import join_first, one_line
from gatedeck.domain.work.pull_requests import current_pull_request


def _last_change(evaluation: Evaluation, *paths: str) -> float:
    found = (lstat(evaluation.checkout.storage.path(path)) for path in paths)
    return max((one.st_mtime for one in found if one), default=0)


def _judges_the_work(status: GateStatus) -> bool:
    return status.traits.is_review or status.traits.approval is Approval.VERDICT


def _is_offered(gate: GateStatus, evaluation: Evaluation, agents: Sequence[Agent]) -> bool:
    """Whether there is work for this gate to judge, no agent is busy with it, and its checks pass."""
    owner_id = gate.gate.owner
    owner = evaluation.owner(owner_id)
    if any(agent.session.is_at_work and owner_id in (agent.work, *agent.claims) for agent in agents):
        return False
    status = evaluation.owner_status(owner)
    if isinstance(status, MissionStatus) and status.finished_subs < len(status.sub_missions):
        return False
    unmet = evaluation.narrowed(owner).unmet
    if any(gate.id in check.gate.spec.get("needs", ()) for check in unmet):
        return True
    for check in unmet:
        # Landing runs an integrity gate that nobody has run yet.
        is_left_for_landing = check.gate.notes.runs_after_checks and check.waiting_on == COMMAND
        if check.gate.is_runnable and not (needs_human(check) or is_left_for_landing):
            return False
    if gate.traits.is_review:
        return has_changes(evaluation, owner_id)
    if gate.state != PENDING or has_changes(evaluation, owner_id):
        return True
    # Some work changes no file, and some was committed on the target before any claim.
    context = evaluation.context(owner)
    if any(context.work_state(one).claims for one in (owner_id, context.mission.id)):
        return True
    owners_of_checks = {one.gate.owner for one in evaluation.board.gates if one.gate.command}
    return owner_id in owners_of_checks or not (owners_of_checks or owner_id in context.subs)


def _is_early(status: GateStatus, evaluation: Evaluation, agents: Sequence[Agent]) -> bool:
    """Tells whether it is too early for a human to decide on a gate. `agents` are those of its worktree."""
    context = evaluation.context(status.gate)
    owner_id = status.gate.owner
    if owner_id in context.blocked:
        return True
    if _judges_the_work(status) and not status.is_escalated:
        return not _is_offered(status, evaluation, agents)
    if owner_id not in context.subs:
        return False
    work_state = context.work_state(owner_id)
    is_begun = work_state.claims or work_state.done or context.work_state(context.mission.id).claims
    return status.state == PENDING and not is_begun


def _is_decided_with(status: GateStatus, review: GateStatus) -> bool:
    """Whether the page of that review asks about this gate too."""
    is_of_the_work = status.gate.owner == review.gate.owner or status.traits.approval is Approval.FINDINGS
    is_beside = not status.traits.blocks_work and bool(decisions_beside([status]))
    return status.worktree == review.worktree and is_of_the_work and is_beside


def _due_since(status: GateStatus, room: Room, home: str) -> float | None:
    """Gives the time since which a gate has waited for a human, or None if it is too early for them."""
    root = status.worktree or home
    evaluation, agents = room.evaluations[root], [agent for agent in room.agents if agent.worktree == root]
    if waits := [agent.session.since for agent in agents if status.id in agent.session.gates]:
        return min(waits)
    if _is_early(status, evaluation, agents):
        return None
    return _last_change(evaluation, status.gate.file, *(status.changed or ())[:20])


def _gates(room: Room, home: str) -> Iterator[Need]:
    due = []
    for status in filter(needs_human, room.board.gates):
        if (since := _due_since(status, room, home)) is not None:
            due.append((status, status.worktree or home, since))
    reviews = [status for status, _, _ in due if status.traits.is_review]
    for status, root, since in due:
        if not any(_is_decided_with(status, review) for review in reviews):
            text = kind_of(status.gate).request(status, room.evaluations[root].context(status.gate))
            yield Need("gate", since, one_line(text, 200), root, status)


def _red_targets(room: Room, home: str) -> Iterator[Need]:
    """Finds the project's checks that fail on a target branch, with no work of anybody's to blame."""
    found: dict[tuple[str, str], Need] = {}
    for root, evaluation in room.evaluations.items():
        target, checkout = evaluation.checkout.target, evaluation.checkout
        is_busy = any(agent.worktree == root and agent.session.is_at_work for agent in room.agents)
        is_the_target = (
            target.is_checked_out and not is_busy and all(p in checkout.metadata for p in checkout.tree.dirty)
        )
        # The target may have been fixed since the work began.
        is_up_to_date = evaluation.inputs.base.commit in (checkout.tree.head, *target.commits)
        for status in evaluation.project_gates:
            if not (status.gate.command and status.state == FAILED and status.record):
                continue
            if is_the_target or (status.fails_on_base and is_up_to_date):
                text = f"Fix {target.name or 'the base'}: {status.id} fails there, so no work can pass it"
                since = _last_change(evaluation, log_path(status.id))
                shown = status if root == home else status._replace(worktree=root)
                found.setdefault((target.name, status.id), Need("target", since, text, root, shown))
    return iter(found.values())


def _has_not_heard(agent: Agent) -> bool:
    session = agent.session
    is_stopped = not session.is_at_work and session.state != GONE
    return bool(agent.undelivered) and is_stopped and time.time() - session.woken > WAKING_SECONDS


def _done_text(name: str, branch: str, board: Board) -> str:
    text = f"{name} is done on {branch}, and not merged"
    if explained := [status.id for status in board.gates if status.is_explained]:
        text += f"; {join_first(explained)} rests on the agent's word"
    return text


def _need_of_launched(agent: Agent, launch: Launch, evaluation: Evaluation) -> tuple[str, str] | None:
    """Gives the kind and the text of what a launched agent that has stopped needs, where it differs from any other."""
    name = f'"{one_line(launch.task, 50)}"' if launch.task else launch.work
    if launch.problem:
        return "abandoned", f"{name}: {launch.problem}"
    if agent.has_autopilot or launch.is_merged:
        return None
    if agent.session.state == DONE:
        return "merge", _done_text(name, agent.branch, evaluation.narrowed(evaluation.owner(launch.work)))
    if agent.session.gates:
        return "abandoned", f"{name}: {agent.name} has stopped, and left {join_first(agent.session.gates)} unmet"
    return "abandoned", f"{name}: {agent.name} has stopped; {agent.session.note}"


def _need_of(agent: Agent, room: Room, asked_of_you: Collection[str]) -> tuple[str, str] | None:
    """Gives the kind and the text of what an agent needs of its human, if anything."""
    session = agent.session
    if _has_not_heard(agent) and not agent.has_autopilot:
        remedy = "send it another" if agent.launch and not agent.is_running else "prompt it in its pane"
        return "agent", f"{agent.name} has stopped, and has not heard your message; {remedy}"
    if agent.undelivered and session.state != GONE:
        return None
    # A question, or a gate that a human answers, is in the queue by itself.
    is_listed = any(not one.answer for one in agent.questions) or any(gate in asked_of_you for gate in session.gates)
    if session.state == WAITING:
        return None if is_listed else ("agent", f"{agent.name} waits: {session.note}")
    if agent.launch and not session.is_at_work:
        return _need_of_launched(agent, agent.launch, room.evaluations[agent.worktree])
    if session.state == GAVE_UP:
        return "abandoned", f"{agent.name} gave up: {session.note}"
    if session.state == GONE and agent.claims:
        return "abandoned", f"{agent.name} is gone, and has not released {join_first(agent.claims)}"
    if session.state == GONE and session.gates and not is_listed:
        return "abandoned", f"{agent.name} is gone, and left {join_first(session.gates)} unmet"
    if agent.unfinished and session.note != IN_PLAN_MODE:
        return "abandoned", f"{agent.name} stopped without completing {join_first(agent.unfinished)}"
    return None


def _agents(room: Room) -> Iterator[Need]:
    asked_of_you = {status.id for status in room.board.gates if needs_human(status)}
    for agent in room.agents:
        if found := _need_of(agent, room, asked_of_you):
            yield Need(found[0], agent.session.since, found[1], agent.worktree, agent)


def _unmerged(room: Room) -> Iterator[Need]:
    """Finds finished work that no other worktree has merged, in worktrees where no agent is busy."""
    busy = {agent.worktree for agent in room.agents if agent.session.state not in (IDLE, GONE) or agent.launch}
    for mission in room.board.missions:
        if any(summary.mission == mission.id for summary in room.autopilots):
            continue
        for unit in mission.with_subs:
            if not unit.worktree or unit.worktree in busy or unit.state not in FINISHED:
                continue
            # The parts on a mission's own branch are merged with it.
            if unit is not mission and unit.worktree == mission.worktree:
                continue
            there = room.evaluations[unit.worktree]
            done = there.ledger.last(unit.id, COMPLETION)
            if not done:
                continue
            copies = sum(other.ledger.last(unit.id, COMPLETION) == done for other in room.evaluations.values())
            if copies == 1:
                text = _done_text(unit.id, there.board.branch, there.narrowed(unit.owner))
                if unit.recheck:
                    text += "; its gates no longer hold there"
                yield Need("merge", _last_change(there, done[0].path), text, unit.worktree, unit)


def _stuck_parts(room: Room) -> Iterator[Need]:
    """Finds the parts that a running autopilot cannot go on with, and that have no agent to stand for them."""
    units = {unit.id: unit for mission in room.board.missions for unit in mission.with_subs}
    launched = {agent.work for agent in room.agents if agent.launch}
    for summary in room.autopilots:
        for part in summary.parts:
            if part.state == NEEDS_YOU and not part.is_queued and part.id in units.keys() - launched:
                unit = units[part.id]
                yield Need(
                    "abandoned", 0, f"{part.id}: {part.note}", unit.worktree or next(iter(room.evaluations)), unit
                )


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


def _awaits_merge(evaluation: Evaluation) -> bool:
    return not (is_landing(evaluation.checkout.git) or current_pull_request(evaluation.checkout))


def with_early_gates(room: Room) -> Board:
    """Gives the room's board, on which each gate is marked that a human cannot usefully decide yet."""
    home = next(iter(room.evaluations))
    gates = [
        status._replace(is_early=True) if needs_human(status) and _due_since(status, room, home) is None else status
        for status in room.board.gates
    ]
    return room.board._replace(gates=gates)


def needs(room: Room) -> list[Need]:
    home_root = next(iter(room.evaluations))
    found = [*_gates(room, home_root), *_red_targets(room, home_root), *_agents(room)]
    found += [*_unmerged(room), *_stuck_parts(room)]
    found = [need for need in found if need.kind != "merge" or _awaits_merge(room.evaluations[need.worktree])]
    for root, evaluation in room.evaluations.items():
        found += _given_back(root, evaluation)
        for question in QUESTIONS.all(evaluation.checkout.storage):
            if not question.answer:
                text = f"{question.by} asks: {question.wording}"
                found.append(Need("question", question.time, text, root, question._replace(worktree=root)))
    return sorted(found, key=lambda need: need.since)
