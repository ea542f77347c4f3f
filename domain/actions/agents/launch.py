"""Launches an agent: it isolates the work, prepares its worktree, claims it, and starts the agent's program there."""

import os
import shutil
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from gatedeck.domain.actions.agents.install import installed
from gatedeck.domain.actions.agents.run_agent import find_program
from gatedeck.domain.actions.work.isolate import Isolation, isolate, suggested_branch
from gatedeck.domain.actions.work.start import start, workable_context
from gatedeck.domain.agents.launches import LaunchFiles
from gatedeck.domain.agents.messages import post_message
from gatedeck.domain.agents.repositories import main_root, register_repository
from gatedeck.domain.agents.sessions import SESSIONS, present
from gatedeck.domain.checkouts.update import checkout_of
from gatedeck.domain.errors import GatedeckError, RefusedError
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.git.branches import ISOLATED_FOR
from gatedeck.domain.git.client import Git
from gatedeck.domain.git.operations import branch_being_rebased, operation_on_branch
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.agents import SessionLocation
from gatedeck.domain.model.board import FINISHED
from gatedeck.domain.model.definitions import Owner, SubMission
from gatedeck.domain.model.launching.launch import LAUNCH, LAUNCHED, PERMISSIONS, Launch, LaunchSettings
from gatedeck.domain.model.run_options import DEFAULTS, RunOptions
from gatedeck.domain.text import shell_word, slug
from gatedeck.domain.vendors.programs import PROGRAMS
from gatedeck.domain.workspace import Workspace

# Linux takes no argument above 128 KB, and the brief goes in the same one.
LONGEST_TASK_BYTES = 100_000
_LONGEST_BRANCH_NAME = 40
_DEFAULT_SETTINGS = LaunchSettings()


class Launched(NamedTuple):
    """`tmux_session` is empty for a headless agent. `has_hooks` is False if gatedeck has installed none for it."""

    launch: Launch
    isolation: Isolation
    tmux_session: str
    has_hooks: bool


def choose_agent(workspace: Workspace, evaluation: Evaluation, settings: LaunchSettings) -> LaunchSettings:
    """Names the agent in the settings, and refuses one that cannot be started."""
    own = evaluation.definitions.agent_commands
    name = settings.agent or evaluation.project.notes.default_agent
    if not name:
        with_hooks = [one for one in installed(workspace) if one in PROGRAMS]
        on_path = [one for one, program in PROGRAMS.items() if shutil.which(program.names[0])]
        candidates = [*own, *with_hooks] or on_path
        if len(candidates) != 1:
            raise GatedeckError(
                f"choose an agent with --agent, or with `agent:` in gatedeck.yaml: {', '.join(candidates or PROGRAMS)}"
            )
        [name] = candidates
    if name not in own:
        name = name.lower()
        if name not in PROGRAMS:
            known = ", ".join([*own, *PROGRAMS])
            raise GatedeckError(f"there is no agent '{name}'; choose one of {known}, or add it under `agents:`")
        find_program(name)
    if settings.permissions not in PERMISSIONS:
        raise GatedeckError(f"the permissions are one of {', '.join(PERMISSIONS)}")
    if not (settings.headless or shutil.which("tmux")):
        raise RefusedError("tmux is not on the PATH; install it, or add --headless")
    return settings._replace(agent=name)


def worktree_of(evaluation: Evaluation, owner_id: str) -> Workspace | None:
    """Gives the checkout of the branch that was made for a mission or sub-mission, if there is one."""
    git = evaluation.checkout.git
    for branch in evaluation.checkout.branches.with_setting(ISOLATED_FOR, owner_id):
        if root := checkout_of(git, branch):
            return Workspace(root)
        # In the middle of a rebase, its checkout is on no branch.
        if operation_on_branch(git, branch):
            for root in filter(os.path.isdir, [root for root, _ in git.worktrees()]):
                if branch_being_rebased(Git(root).layout.git_dir) == branch:
                    return Workspace(root)
    return None


def folder_for(workspace: Workspace, branch: str) -> str:
    """Gives a folder beside the main worktree, whichever worktree the work is launched from."""
    return f"{Git(main_root(workspace)).top}-{branch.replace('/', '-')}"


def free_branch(workspace: Workspace, evaluation: Evaluation, wanted: str) -> str:
    def names() -> Iterator[str]:
        yield wanted
        yield from (f"{wanted}-{number}" for number in count(2))

    taken = {name.partition("/")[0] for name in evaluation.checkout.branches.local}
    return next(name for name in names() if name not in taken and not os.path.lexists(folder_for(workspace, name)))


def isolate_in_worktree(
    workspace: Workspace, evaluation: Evaluation, owner_id: str, actor: Actor, options: RunOptions, branch: str = ""
) -> Isolation:
    earlier = evaluation.checkout.branches.with_setting(ISOLATED_FOR, owner_id)
    branch = branch or next(iter(earlier), suggested_branch(owner_id))
    return isolate(
        workspace, owner_id, branch=branch, worktree=folder_for(workspace, branch), actor=actor, options=options
    )


def _branch_for_task(task: str) -> str:
    name = slug(task[:200])
    if len(name) > _LONGEST_BRANCH_NAME:
        name = name[: _LONGEST_BRANCH_NAME + 1].rpartition("-")[0] or name[:_LONGEST_BRANCH_NAME]
    return name or "task"


class _Request(NamedTuple):
    """What is to be launched. `branch` is set for a task."""

    owner: Owner
    task: str = ""
    branch: str = ""


def _new_task(workspace: Workspace, evaluation: Evaluation, task: str) -> _Request:
    if "\0" in task or len(task.encode(errors="replace")) > LONGEST_TASK_BYTES:
        raise GatedeckError(
            f"a task is text of at most {LONGEST_TASK_BYTES:,} bytes; put the rest in a file, and name that"
        )
    if evaluation.board.errors:
        raise GatedeckError(str(evaluation.board.errors[0]))
    if not any(gate.command for gate in evaluation.project.gates):
        raise RefusedError("a task is judged by the project's checks, and there are none; `gatedeck init` drafts them")
    return _Request(evaluation.project, task, free_branch(workspace, evaluation, _branch_for_task(task)))


def _request(workspace: Workspace, evaluation: Evaluation, what: str | None) -> _Request:
    if what is None:
        if ready := evaluation.ready():
            return _Request(ready[0].owner)
        raise RefusedError('nothing is ready to start; name some work, or give a task: gatedeck launch "Fix ..."')
    what = what.strip()
    root = checkout_of(workspace.git, what) if what in evaluation.checkout.branches.local else ""
    if root and (earlier := LaunchFiles(Git(root)).read()):
        return _Request(evaluation.owner(earlier.work), earlier.task, what if earlier.task else "")
    try:
        owner = evaluation.owner(what)
    except GatedeckError as error:
        # One word is more often a name with a typo than a task. Some scripts put no spaces between words.
        if len(what.split()) < 2 and what.isascii():
            raise GatedeckError(f"{error}; a task has more than one word") from None
        return _new_task(workspace, evaluation, what)
    if owner is evaluation.project:
        raise GatedeckError('say what the agent is to do: gatedeck launch "Fix ..."')
    return _Request(owner)


def _refuse_unworkable(evaluation: Evaluation, owner: Owner, take_over: bool) -> None:
    """Refuses before anything is made."""
    there = worktree_of(evaluation, owner.id)
    if there and LaunchFiles(there.git).read():
        return
    work_state = workable_context(evaluation, owner).work_state(owner.id)
    if evaluation.owner_status(owner).state in FINISHED or work_state.completed_on:
        raise RefusedError(f"{owner.id} is already done")
    if work_state.claim and not take_over:
        raise RefusedError(
            f"{owner.id} is claimed by {work_state.claim.holder_and_branch}; --take-over launches it anyway"
        )


def _claim(there: Workspace, launch: Launch) -> None:
    evaluation = there.evaluate()
    owner = evaluation.owner(launch.work)
    if launch.task or evaluation.owner_status(owner).state in FINISHED:
        return
    name, claim = launch.settings.agent, evaluation.context(owner).work_state(owner.id).claim
    is_anothers = claim is not None and (claim.holder, claim.checkout) != (name, evaluation.checkout.id)
    start(there, owner.id, actor=Actor(name, LAUNCH, name, location=SessionLocation(launch.id)), take_over=is_anothers)


def start_agent(there: Workspace, wanted: Launch, first_message: str = "") -> tuple[Launch, str]:
    """Claims the work and starts its agent in a prepared worktree. The same agent goes on with its earlier session."""
    files = LaunchFiles(there.git)
    with files.turn_to_start():
        earlier = files.read()
        if earlier and files.is_running:
            name = shell_word(there.git.query("branch", "--show-current") or earlier.work)
            raise RefusedError(
                f"{earlier.settings.agent} is running there already; `gatedeck send {name} TEXT` reaches it"
            )
        if others := [one for one in present(there.storage) if not earlier or one.id != earlier.id]:
            raise RefusedError(f"{others[0].agent} is {others[0].state} in {there.root}; end that session first")
        launch = wanted._replace(id=f"{LAUNCHED}{os.urandom(6).hex()}")
        if earlier and earlier.settings.agent == wanted.settings.agent:
            launch = wanted._replace(
                id=earlier.id, turns=earlier.turns, cost=earlier.cost, reported_cost=earlier.reported_cost
            )
        elif earlier:
            SESSIONS.remove(there.storage, earlier.id)
        files.write(launch)
        _claim(there, launch)
        if first_message:
            post_message(there.storage, SessionLocation(launch.id), first_message)
        tmux_session = files.start()
    return files.read() or launch, tmux_session


def launch(
    workspace: Workspace,
    what: str | None = None,
    *,
    settings: LaunchSettings = _DEFAULT_SETTINGS,
    take_over: bool = False,
    actor: Actor | None = None,
    options: RunOptions = DEFAULTS,
) -> Launched:
    """`what` is a mission, a sub-mission, or a task in plain words. Without it, the first part that is ready."""
    evaluation = workspace.evaluate()
    settings = choose_agent(workspace, evaluation, settings)
    command = evaluation.definitions.agent_commands.get(settings.agent, "")
    owner, task, branch = _request(workspace, evaluation, what)
    source = workspace
    # The parts of a mission that has a branch of its own are cut from that, and go into it.
    if isinstance(owner, SubMission) and (home := worktree_of(evaluation, evaluation.context(owner).mission.id)):
        source, evaluation = home, home.evaluate()
        owner = evaluation.owner(owner.id)
    if not task:
        _refuse_unworkable(evaluation, owner, take_over)
    made = isolate_in_worktree(source, evaluation, owner.id, actor or Actor.here(workspace.git), options, branch)
    register_repository(workspace)
    there = Workspace(made.root)
    message = "Go on with your work." if LaunchFiles(there.git).read() else ""
    started, tmux_session = start_agent(there, Launch("", owner.id, task, settings, command), message)
    return Launched(started, made, tmux_session, bool(command) or settings.agent in installed(there))
