"""Runs a mission's autopilot: it makes the mission's own branch, and goes round until nothing is left to do."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from threading import Event

from gatedeck.domain.actions.agents.autopilot.pilot import Pilot
from gatedeck.domain.actions.agents.autopilot.rounds import Listener, Rounds, commit_metadata
from gatedeck.domain.actions.agents.launch import choose_agent, isolate_in_worktree, worktree_of
from gatedeck.domain.actions.work.clean import clean
from gatedeck.domain.actions.work.start import workable_context
from gatedeck.domain.agents.launches import LaunchFiles, autopilot_lock
from gatedeck.domain.agents.repositories import register_repository
from gatedeck.domain.agents.summaries import all_summaries, read_summary, write_summary
from gatedeck.domain.errors import GatedeckError, RefusedError
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.git.branches import ISOLATED_FOR
from gatedeck.domain.git.client import Git
from gatedeck.domain.git.merge import require_merges
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.board import CLOSED
from gatedeck.domain.model.definitions import Mission
from gatedeck.domain.model.launching.autopilot import LANDED, Limits, Summary
from gatedeck.domain.model.launching.launch import Launch, LaunchSettings
from gatedeck.domain.model.run_options import DEFAULTS, RunOptions
from gatedeck.domain.system.run_locks import lock_file
from gatedeck.domain.text import shell_word
from gatedeck.domain.workspace import Workspace

_POLL_SECONDS = 0.1
# A round is due this often, even if no file that it watches has changed.
_ROUND_SECONDS = 10
_LOCK_SECONDS = 1
_DEFAULT_LIMITS, _DEFAULT_SETTINGS = Limits(), LaunchSettings()


@contextmanager
def _only_autopilot(git: Git, mission_id: str) -> Iterator[None]:
    path = autopilot_lock(git, mission_id)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    deadline = time.monotonic() + _LOCK_SECONDS
    with ExitStack() as stack:
        # Whoever looks whether an autopilot is running has the lock for a moment.
        while True:
            with suppress(BlockingIOError):
                stack.enter_context(lock_file(path, wait=False))
                break
            if time.monotonic() > deadline:
                raise RefusedError(f"an autopilot is running {mission_id} already; --stop ends it")
            time.sleep(_POLL_SECONDS)
        yield


def _mission(workspace: Workspace, evaluation: Evaluation, name: str | None) -> Mission:
    owner = evaluation.owner(name)
    if owner is evaluation.project:
        # It may have been killed after its last merge.
        unfinished = [one.mission for one in all_summaries(workspace.git) if not one.is_merged]
        closed = [status.mission for status in evaluation.board.missions if status.id in unfinished]
        if not closed:
            raise RefusedError(
                'no mission is open; `gatedeck init "GOAL"` drafts one, and `gatedeck launch` needs none'
            )
        return closed[-1]
    if not isinstance(owner, Mission):
        raise GatedeckError(f"autopilot runs a whole mission; for one part, `gatedeck launch {shell_word(owner.id)}`")
    return owner


def _closed_summary(workspace: Workspace, mission: Mission) -> Summary:
    summary = read_summary(workspace.git, mission.id)
    if summary is None or summary.is_merged:
        raise RefusedError(f"{mission.id} is closed")
    clean(workspace, only=[summary.branch])
    parts = [part if part.state == LANDED else part._replace(state=LANDED, note="") for part in summary.parts]
    summary = summary._replace(parts=parts, is_merged=True)
    write_summary(workspace.git, summary)
    return summary


def _home_of(
    workspace: Workspace, evaluation: Evaluation, mission: Mission, actor: Actor, options: RunOptions
) -> Workspace:
    """Gives the checkout of the mission's own branch, and makes it if there is none."""
    home = worktree_of(evaluation, mission.id)
    if home is None:
        workable_context(evaluation, mission)
        home = Workspace(isolate_in_worktree(workspace, evaluation, mission.id, actor, options).root)
    elif not home.git.layout.is_linked_worktree:
        raise RefusedError(f"the branch of {mission.id} is checked out in {home.root}; switch to another one there")
    if not LaunchFiles(home.git).read():
        commit_metadata(home, f"Record the plan of {mission.id}")
    return home


def autopilot(
    workspace: Workspace,
    name: str | None = None,
    *,
    settings: LaunchSettings = _DEFAULT_SETTINGS,
    limits: Limits = _DEFAULT_LIMITS,
    merge: bool = False,
    wait_for_human: bool = False,
    listener: Listener = lambda report: None,
    actor: Actor | None = None,
    options: RunOptions = DEFAULTS,
) -> Summary:
    """Launches the mission's parts, judges them by their gates, and merges them into the mission's own branch.

    It returns once the mission is done, or nothing is left but what needs a human, or `options.cancel` is set. With
    `wait_for_human`, it goes on after the human has acted. With `merge`, it then merges the mission into its target.
    """
    require_merges(workspace.git)
    evaluation = workspace.evaluate()
    mission = _mission(workspace, evaluation, name)
    if evaluation.mission_status(mission).state == CLOSED:
        return _closed_summary(workspace, mission)
    settings = choose_agent(workspace, evaluation, settings)
    command = evaluation.definitions.agent_commands.get(settings.agent, "")
    template, cancel = Launch("", "", "", settings, command, mission.id), options.cancel or Event()
    with _only_autopilot(workspace.git, mission.id):
        # `--stop` signals the process that the summary names, so an earlier one's id must not stay there.
        earlier = read_summary(workspace.git, mission.id)
        parts = earlier.parts if earlier and not earlier.is_merged else []
        if earlier:
            write_summary(workspace.git, earlier._replace(pid=0))
        home = _home_of(workspace, evaluation, mission, actor or Actor.here(workspace.git), options)
        register_repository(workspace)
        checkout = home.inputs().checkout
        summary = Summary(mission.id, checkout.tree.branch, checkout.target.name, parts, pid=os.getpid())
        write_summary(home.git, summary)
        # A kill may have come between a part's merge and the removal of its worktree.
        clean(home, only=[branch for sub in mission.sub_missions for branch in _branches_of(evaluation, sub.id)])
        run = Rounds(home, summary, partial(Pilot, home, template, limits, options=options), listener)
        while not cancel.is_set():
            stamps = run.stamps()
            if run.go_round(merge):
                continue
            if run.summary.is_done or not (run.has_work or wait_for_human):
                return run.summary
            deadline = time.monotonic() + _ROUND_SECONDS
            while not cancel.wait(_POLL_SECONDS) and time.monotonic() < deadline and run.stamps() == stamps:
                pass
        run.stop_agents()
        return run.summary


def _branches_of(evaluation: Evaluation, owner_id: str) -> list[str]:
    return evaluation.checkout.branches.with_setting(ISOLATED_FOR, owner_id)
