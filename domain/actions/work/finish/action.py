"""Merges finished work, after its gates have passed on the merged result, and closes its mission."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from graphlib import CycleError, TopologicalSorter
from threading import Event
from typing import NamedTuple

from gatedeck.domain.actions.work.complete import complete
from gatedeck.domain.actions.work.finish.candidate import Candidate, Choices, ConflictError, close, gates_to_meet
from gatedeck.domain.actions.work.finish.locate import Request, locate
from gatedeck.domain.actions.work.finish.pull_request import finish_by_pull_request, goes_by_pull_request
from gatedeck.domain.actions.work.finish.queue import FinishResult, MergeQueue, refused
from gatedeck.domain.actions.work.finish.setback import merge_setback
from gatedeck.domain.actions.work.finish.tidy import lasting_workspace, tidy_up
from gatedeck.domain.actions.work.finish.uncommitted import uncommitted_work
from gatedeck.domain.activity import evaluate_to_act
from gatedeck.domain.agents.conflicts import conflict_message
from gatedeck.domain.agents.states import agents_in
from gatedeck.domain.agents.wake import tell
from gatedeck.domain.checkouts.update import checkout_of
from gatedeck.domain.errors import GatedeckError, RefusedError
from gatedeck.domain.evaluation.current_work import work_in_hand
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.git.client import Git
from gatedeck.domain.git.merge import require_merges
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.agents import GONE
from gatedeck.domain.model.board import ACCEPTED_RISK, CLOSED, PASSED, Board
from gatedeck.domain.model.changes import Changes
from gatedeck.domain.model.outcome import WAITING, Outcome, step_of_project
from gatedeck.domain.model.run_options import DEFAULTS, RunOptions
from gatedeck.domain.runner.scheduler import run_targets
from gatedeck.domain.system.location import named_sessions
from gatedeck.domain.system.run_locks import lock_file, wait_for_lock
from gatedeck.domain.system.storage import Storage
from gatedeck.domain.workspace import Workspace


class MergePreview(NamedTuple):
    """What `finish` would merge, for a human to read first. `changes` is empty with nothing to merge."""

    source: Workspace
    evaluation: Evaluation
    branch: str
    into: str
    changes: Changes
    risks: Sequence[str]
    uncommitted: Sequence[str] = ()


def preview_merge(workspace: Workspace, name: str) -> MergePreview:
    evaluation = workspace.evaluate()
    branch, into, owner_id = locate(workspace, evaluation, name, "")
    source, uncommitted = workspace, []
    if root := checkout_of(workspace.git, branch):
        source = Workspace(root).going_into(into)
        evaluation = source.evaluate()
    changes: Changes = {}
    if branch != into and root:
        changes, uncommitted = evaluation.inputs.known_changes, uncommitted_work(source)
    elif branch != into:
        tip = workspace.git.commit(f"refs/heads/{branch}")
        changes = evaluation.checkout.tree.between(workspace.git.query("merge-base", tip, into) or "", tip) or {}
    gates = evaluation.narrowed(work_in_hand(evaluation, owner_id or None)).gates
    risks = [f"{status.id}: {status.reason}" for status in gates if status.state == ACCEPTED_RISK]
    return MergePreview(source, evaluation, branch, into, changes, risks, uncommitted)


def _finish_on_target(workspace: Workspace, request: Request, choices: Choices, options: RunOptions) -> FinishResult:
    """Completes and closes work that was done on the target itself."""
    source = Workspace(checkout_of(workspace.git, request.branch) or workspace.root).going_into(request.into)
    evaluation = source.evaluate()
    owner = work_in_hand(evaluation, request.owner_id or None)
    if evaluation.mission_status(owner).state == CLOSED:
        # The project's checks still judge any later edits.
        done = complete(source, owner.id, verify=choices.verify, actor=choices.actor, options=options)
        summary = f"{owner.id} is closed already." if done.board.done else ""
        return FinishResult(summary, done.board, done.outcomes, branch=request.branch)
    folder_gates = [one.gate for one in gates_to_meet(evaluation, owner).gates if one.gate.notes.is_folder_gate]
    outcomes: list[Outcome] = []
    if folder_gates:
        outcomes, evaluation = run_targets(source, evaluation, folder_gates, choices.actor, options)
        if evaluation.covering(folder_gates).unmet:
            return FinishResult("", evaluation.covering(folder_gates), outcomes, branch=request.branch)
    done = complete(source, owner.id, verify=choices.verify, actor=choices.actor, options=options)
    summary = ""
    if done.record:
        evaluation = source.evaluate()
        close(evaluation, owner, done.record, gates_to_meet(evaluation, evaluation.owner(owner.id)), choices)
        summary = f"Finished {owner.id}, with nothing to merge."
    return FinishResult(summary, done.board, [*outcomes, *done.outcomes], branch=request.branch)


@contextmanager
def _turn_to_merge(workspace: Workspace, options: RunOptions) -> Iterator[None]:
    """Waits until no other `finish` is at work in the repository."""
    path = Storage(workspace.git.layout.common_dir).prepare("gatedeck/finish.lock")
    step, cancel = step_of_project("merge"), options.cancel or Event()
    on_wait = partial(options.tell, Outcome(step, WAITING, "another `finish` is at work"))
    with ExitStack() as lock:
        has_waited = wait_for_lock(lock, partial(lock_file, path, wait=False), cancel, on_wait)
        if cancel.is_set():
            raise RefusedError("cancelled; nothing is merged")
        if has_waited:
            options.tell(Outcome(step, PASSED, "the other `finish` has ended"))
        yield


def _admit(home: Workspace, request: Request, choices: Choices) -> Candidate | FinishResult:
    """Gives a result at once for a branch that needs no merge, or whose own gates are in the way."""
    branch, into, _ = request
    if not home.git.resolve(f"refs/heads/{branch}"):
        raise RefusedError(f"the branch {branch} is gone; another `finish` may have merged it")
    candidate = Candidate(home, request, choices)
    target = home.git.commit(f"refs/heads/{into}")
    if candidate.is_merged(target):
        after = tidy_up(home, candidate, target, choices.keep)
        return FinishResult(f"{into} has all of {branch} already. {after}".strip(), Board(), (), branch=branch)
    if candidate.is_closed:
        raise RefusedError(
            f"{candidate.owner.id} is closed already; `gatedeck finish` on {branch} merges the later work"
        )
    verdict = candidate.judge(None)
    if verdict.completion is None:
        not_run = [status for status in verdict.board.gates if not status.gate.is_runnable]
        return FinishResult("", verdict.board._replace(gates=not_run), (), branch=branch)
    return candidate


def _merge_into(
    workspace: Workspace, requests: Sequence[Request], choices: Choices, options: RunOptions
) -> dict[str, FinishResult]:
    """Merges branches that have the same target. Gives the result of each, by its name."""
    home = lasting_workspace(workspace, requests[0].into)
    queue, candidates = MergeQueue(home, requests[0].into, choices, options), []
    for request in requests:
        try:
            admitted = _admit(home, request, choices)
        except GatedeckError as error:
            admitted = refused(request.branch, error)
        if isinstance(admitted, Candidate):
            candidates.append(admitted)
        else:
            queue.results[request.branch] = admitted
    if candidates:
        queue.run(candidates)
    return queue.results


def _hand_over(workspace: Workspace, result: FinishResult) -> FinishResult:
    """Tells the agent that works on the branch of its conflict. A launched one is also told of a failed check."""
    is_conflict = isinstance(result.error, ConflictError)
    if result.summary or (result.error and not is_conflict) or not (root := checkout_of(workspace.git, result.branch)):
        return result
    agents = [agent for agent in agents_in({root: Workspace(root).evaluate()}) if agent.session.state != GONE]
    # The agent that calls `finish` reads the error itself.
    if len(agents) != 1 or agents[0].id in named_sessions():
        return result
    [agent] = agents
    can_begin = agent.launch is not None and not agent.session.is_at_work
    if isinstance(result.error, ConflictError):
        tell(agent, conflict_message(Git(root), result.into, result.error.paths, can_begin=can_begin))
        remedy = f"{agent.name} is told to resolve that; finish again when it is done"
        return result._replace(error=ConflictError(result.error.paths, remedy))
    if can_begin and (message := merge_setback(Workspace(root), result).message):
        tell(agent, message)
        return result._replace(told=agent.name)
    return result


def _targets_in_order(requests: Sequence[Request]) -> list[str]:
    """A branch gets the work that goes into it before it is merged itself."""
    order: TopologicalSorter[str] = TopologicalSorter()
    for request in requests:
        order.add(request.into, request.branch)
    try:
        return [name for name in order.static_order() if any(request.into == name for request in requests)]
    except CycleError:
        raise RefusedError("these branches go into each other; finish them one at a time") from None


def finish_all(
    workspace: Workspace,
    names: Sequence[str | None],
    *,
    into: str = "",
    verify: str = "",
    commit: str = "",
    with_risks: bool = False,
    keep: bool = False,
    pr: bool = False,
    tell_agents: bool = True,
    tip: str = "",
    actor: Actor | None = None,
    options: RunOptions = DEFAULTS,
) -> list[FinishResult]:
    """Finishes missions, sub-missions or branches, and gives a result for each branch. One that fails stops no other.

    `commit` is the message for uncommitted work, and `with_risks` is a human's say-so. With `tell_agents`, a
    conflict is handed to the agent that works on the branch. With `pr`, each gets a pull request in place of a merge.
    With `tip`, a branch that is at another commit is refused.
    """
    choices = Choices(actor or Actor.here(workspace.git), verify, commit, with_risks, keep, tip)
    evaluation = evaluate_to_act(workspace, actor)
    # What a name means is settled before any waiting, since another `finish` may switch this checkout meanwhile.
    requests = list(dict.fromkeys(locate(workspace, evaluation, name, into) for name in names))
    results: dict[Request, FinishResult] = {}
    for request in requests:
        is_on_target = request.branch == request.into
        try:
            if pr or (not is_on_target and goes_by_pull_request(evaluation, request.into)):
                results[request] = finish_by_pull_request(workspace, request, choices, options)
            elif is_on_target:
                results[request] = _finish_on_target(workspace, request, choices, options)
        except GatedeckError as error:
            results[request] = refused(request.branch, error)
    merges = [request for request in requests if request not in results]
    branches = [request.branch for request in merges]
    if repeated := [branch for branch in branches if branches.count(branch) > 1]:
        raise RefusedError(f"several of these are on {repeated[0]}; finish their mission, which merges them all")
    if merges:
        require_merges(workspace.git)
        anchor = lasting_workspace(workspace, "")
        with _turn_to_merge(anchor, options):
            for target in _targets_in_order(merges):
                group = [request for request in merges if request.into == target]
                by_branch = _merge_into(anchor, group, choices, options)
                results |= {request: by_branch[request.branch] for request in group}
    finished = [results[request]._replace(into=request.into) for request in requests]
    if merges and tell_agents:
        return [_hand_over(anchor, result) for result in finished]
    return finished


def finish(
    workspace: Workspace,
    name: str | None = None,
    *,
    into: str = "",
    verify: str = "",
    commit: str = "",
    with_risks: bool = False,
    keep: bool = False,
    pr: bool = False,
    actor: Actor | None = None,
    options: RunOptions = DEFAULTS,
) -> FinishResult:
    """Finishes one piece of work, and raises where `finish_all` would give an error."""
    [result] = finish_all(
        workspace,
        [name],
        into=into,
        verify=verify,
        commit=commit,
        with_risks=with_risks,
        keep=keep,
        pr=pr,
        actor=actor,
        options=options,
    )
    if result.error:
        raise result.error
    return result
