"""What an agent that wants to stop still answers for: its own claim, or else the gates whose scope it changed."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from gatedeck.domain.agents.claims import Claim
from gatedeck.domain.agents.edit_policy import ask_for_path
from gatedeck.domain.agents.sessions import SESSIONS, STARTING_TREES
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.gates.recorded import failed_tests
from gatedeck.domain.gates.registry import kind_of
from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.model.agents import Session
from gatedeck.domain.model.board import AGENT, COMMAND, ERROR, FAILED, FINISHED, HUMAN, RUNNING, GateStatus, needs_human
from gatedeck.domain.model.changes import Changes
from gatedeck.domain.model.definitions import PROJECT, Gate
from gatedeck.domain.model.patterns import matches
from gatedeck.domain.model.records import RELEASE, Snapshot
from gatedeck.domain.system.storage import lstat
from gatedeck.domain.text import one_line, pluralize, shell_word
from gatedeck.domain.work.context import MissionContext
from gatedeck.domain.work.inputs import Inputs

LONGEST_REPLY = 1900
_MOST_REMARKS = 5
_MOST_FAILING_TESTS = 4


class Duties(NamedTuple):
    """`todo` is what the agent can meet, and `awaited` what only somebody else can. `left` counts open tasks too."""

    todo: Sequence[GateStatus] = ()
    awaited: Sequence[GateStatus] = ()
    running: Sequence[str] = ()
    left: int = 0
    # The checks that fail on the base too, and that the agent has been told of.
    old_failures: Sequence[str] = ()


def changes_during(session: Session, inputs: Inputs) -> Changes:
    """Gives the part of the change that was made, or undone, since the session began; by anybody."""
    change, checkout = inputs.known_changes, inputs.checkout
    then = STARTING_TREES.get(checkout.storage, session.id)
    since = then and checkout.tree.changes_since(Snapshot(then.head, {p: (a, b) for p, (a, b) in then.dirty.items()}))
    if then is None or since is None:
        return change
    undone = set(then.changed) if then.branch == checkout.tree.branch else set()
    return {path: pair for path, pair in since.items() if path in change or path in undone}


def _handed_over(evaluation: Evaluation) -> Iterator[tuple[str, str]]:
    """Files as completions and releases left them. With its last part complete, a mission's own gates fall due."""
    for status in evaluation.board.missions:
        is_due = status.state not in FINISHED and status.finished_subs == len(status.sub_missions)
        for owner in status.mission.owners:
            for record in evaluation.context(owner).work_state(owner.id).handovers:
                if record.kind == RELEASE or not is_due:
                    yield from ((path, after) for path, (_, after) in record.changes.items())


def _changed_by(
    session: Session,
    changes: Changes,
    evaluation: Evaluation,
    present_sessions: Sequence[Session],
    theirs: Sequence[Claim],
) -> set[str]:
    """Less what was handed over, and what is plainly another's."""
    handed_over = set(_handed_over(evaluation) if changes else ())
    edited_by_others = {path for other in present_sessions if other.id != session.id for path in other.edited}

    def is_anothers(path: str) -> bool:
        is_claimed = any(matches(claim.owner.fence or (), path) for claim in theirs)
        return (is_claimed or path in edited_by_others) and path not in session.edited

    return {path for path, (_, after) in changes.items() if (path, after) not in handed_over and not is_anothers(path)}


def _reaches(gate: Gate, context: MissionContext, changed: Collection[str]) -> bool:
    """Whether these files can bear on the gate, whatever its state."""
    sub = context.subs.get(gate.owner)
    is_begun = bool(context.mission.id and context.work_state(gate.owner).held_here)
    if kind_of(gate).traits.judges_whole_work and not is_begun:
        return False
    is_inside = sub is None or sub.fence is None or any(matches(sub.fence, path) for path in changed)
    if kind_of(gate).traits.names_offending_files:
        return is_begun or is_inside
    return (is_inside or bool(gate.paths)) and any(path in context.scope(gate) for path in changed)


def _is_touched(status: GateStatus, evaluation: Evaluation, changed: Collection[str]) -> bool:
    gate, context = status.gate, evaluation.context(status.gate)
    if kind_of(gate).traits.names_offending_files:
        about = status.changed or ((context.mission.file,) if status.traits.blocks_work else ())
        if not any(path in changed for path in about):
            return False
    return gate.owner not in context.blocked and _reaches(gate, context, changed)


def _is_turned_down(status: GateStatus) -> bool:
    return status.waiting_on == HUMAN and not needs_human(status)


def can_meet(status: GateStatus, evaluation: Evaluation, changed: Collection[str]) -> bool:
    if status.traits.guards_paths and status.changed and not any(path in changed for path in status.changed):
        # Another's stray edit is not for it to undo, unless git ignores the file, and so nothing tells whose it is.
        return any(not evaluation.checkout.tree.entry(path) for path in status.changed)
    context = evaluation.context(status.gate)
    if kind_of(status.gate).needs_someone_else(status):
        return False
    is_held_up = context.mission.id and not (status.traits.names_offending_files or status.gate.notes.is_project_check)
    if is_held_up and evaluation.blocking_plan(context.owner(status.gate.owner)):
        return False
    is_its_turn = status.waiting_on in (COMMAND, AGENT) or _is_turned_down(status)
    return is_its_turn and status.state != ERROR and status.gate.owner not in context.blocked


def _others_at_work(
    session: Session, checkout: Checkout, present_sessions: Sequence[Session], others: Sequence[Claim]
) -> list[Claim]:
    """Not those of a session that is gone; nor of one that has been silent while this one carried its work on."""
    holders = {one.id: one for one in SESSIONS.all(checkout.storage)} if others else {}
    present = {one.id for one in present_sessions}

    def is_at_work(claim: Claim) -> bool:
        if (holder := holders.get(claim.note.location[0])) is None:
            return True
        fence = claim.owner.fence
        is_carried_on = any(fence is None or matches(fence, path) for path in session.edited)
        return holder.id in present and not (is_carried_on and holder.seen < session.began)

    return [claim for claim in others if claim.note.is_delegated and is_at_work(claim)]


def topic_of(status: GateStatus) -> str:
    """Names what an agent is held for only once, as it may not be able to put it right; empty for anything else."""
    if status.fails_on_base:
        return f"{status.id} {status.run.get('failure', '')}"
    if status.gate.owner == PROJECT and status.traits.guards_definitions and needs_human(status):
        return f"{status.id} {status.bindings[0]}"
    return ""


def _ignored_edits(session: Session, evaluation: Evaluation) -> set[str]:
    """Gives the forbidden files that git ignores and that were touched in this turn. No diff shows them."""
    storage, known = evaluation.checkout.storage, evaluation.inputs.known_changes
    named = {path for status in evaluation.board.unmet if status.traits.guards_paths for path in status.changed or ()}
    since = max(session.began, session.counted_from)
    stats = {path: lstat(storage.path(path)) for path in named - known.keys()}
    return {path for path, found in stats.items() if found is None or found.st_ctime > since - 1}


def duties(
    session: Session,
    changes: Changes,
    evaluation: Evaluation,
    present_sessions: Sequence[Session],
    own: Sequence[Claim],
    claims: Sequence[Claim],
) -> Duties:
    theirs = _others_at_work(
        session, evaluation.checkout, present_sessions, [claim for claim in claims if claim not in own]
    )
    changed = _changed_by(session, changes, evaluation, present_sessions, theirs) | _ignored_edits(session, evaluation)
    if not changed:
        return Duties()
    board = evaluation.board
    not_theirs = {claim.owner.id for claim in claims if claim not in theirs}
    held = {unit.id for mission in board.missions for unit in mission.with_subs if unit.claim}
    if own:
        unmet = evaluation.covering([evaluation.owner(claim.owner.id) for claim in own]).unmet
        # Whoever has claimed a part of a mission answers for the mission's own plan and scope too.
        borrowed = {
            s.id
            for s in unmet
            if s.traits.names_offending_files and any(s.gate.owner == claim.mission.id for claim in own)
        }
    elif evaluation.is_on_a_task_branch:
        unmet, borrowed = evaluation.narrowed(evaluation.project).unmet, set()
    else:
        unmet, borrowed = [status for status in board.unmet if _is_touched(status, evaluation, changed)], set()
    unmet = [s for s in unmet if s.gate.owner not in held - not_theirs or s.id in borrowed]
    running, unmet = [s.id for s in unmet if s.state == RUNNING], [s for s in unmet if s.state != RUNNING]
    old_failures = [status.id for status in unmet if status.is_old_failure and topic_of(status) in session.told]
    unmet = [status for status in unmet if status.id not in old_failures]

    def is_todo(status: GateStatus) -> bool:
        if topic := topic_of(status):
            return topic not in session.told
        return can_meet(status, evaluation, changed)

    todo = list(filter(is_todo, unmet))
    open_items = sum(kind_of(s.gate).open_items(s, evaluation.context(s.gate)) for s in todo)
    return Duties(
        todo, [status for status in unmet if status not in todo], running, len(todo) + open_items, old_failures
    )


def within_reply(opening: str, lines: Iterable[str], closing: str) -> str:
    kept, pending = [opening], list(lines)
    room = LONGEST_REPLY - len(opening) - len(closing) - 60
    while pending and len(pending[0]) < room:
        room -= len(pending[0]) + 1
        kept.append(pending.pop(0))
    more = [f"… and {len(pending)} more; `gatedeck check` lists them."] if pending else []
    return "\n".join([*kept, *more, closing])


def _failing_test_lines(status: GateStatus, evaluation: Evaluation, most: int) -> str:
    if "failed_tests" not in status.run:
        return ""
    from gatedeck.domain.testing.failures import failure_line

    failed = failed_tests(status, evaluation.context(status.gate))
    return "".join(f"\n  {failure_line(test)}" for test in failed[:most])


def stop_message(todo: Sequence[GateStatus], own: Sequence[Claim], elsewhere: str, evaluation: Evaluation) -> str:
    def line(status: GateStatus) -> str:
        if status.fails_on_base:
            step = "See that you added no failure. If fixing it is not your task, say that it fails, and stop."
        elif topic_of(status):
            step = f"Undo that, unless the task needs it. If it does, tell your human to run `{status.next}`."
        elif _is_turned_down(status):
            step = "Change it, and a human looks again."
            if status.traits.judges_whole_work and status.remarks:
                step += f" `{status.next}` shows the comments, and `--reply ID --text TEXT` answers one."
        elif status.state == FAILED and status.remarks:
            found = "".join(f"\n    {one_line(remark, 200)}" for remark in status.remarks[:_MOST_REMARKS])
            advice = f"`gatedeck why {status.id}` shows more. Undo that; or, if the task needs it, say why"
            return f"- {status.id} has found:{found}\n  {advice}: {status.next}"
        elif status.traits.guards_paths and status.changed:
            step = f"Undo that. If the task needs it: {ask_for_path(status.changed[0])}"
        elif status.state == FAILED and status.gate.is_runnable:
            step = f"Fix it, then: {status.next}"
        else:
            step = f"Next: {status.next}"
        tests = _failing_test_lines(status, evaluation, most=max(1, _MOST_FAILING_TESTS // len(todo)))
        return f"- {status.id} is {status.state} ({one_line(status.reason, 140)}). {step}{tests}"

    where = f" in {one_line(elsewhere, 200)}" if elsewhere else ""
    then = ""
    if own:
        then = f"When they are met, run `gatedeck complete {shell_word(own[0].owner.id)}`. "
    elif sum(status.gate.is_runnable for status in todo) > 1:
        then = "`gatedeck run` runs all the commands at once. "
    return within_reply(
        f"gatedeck: your work{where} is not done; {pluralize(len(todo), 'gate')} unmet.",
        map(line, sorted(todo, key=lambda status: status.state != FAILED)),
        then + 'Do not weaken a check. If you cannot meet one, say why with `gatedeck ask "..."`, and then stop.',
    )
