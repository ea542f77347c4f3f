"""For CI: judges a branch against its base, trusting no run that it recorded and no reviewer that it added."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ..actor import Actor
from ..audit import FOLDER_PLAN, Audit
from ..board import ACCEPTED_RISK, CLOSED, FAILED, PASSED, Board, GateStatus
from ..errors import GatedeckError
from ..evaluation import Evaluation
from ..gates import plan, scope
from ..model import Mission, Terms
from ..records import COMPLETION, RISK, START
from ..scene import Scene
from ..selection import bookkeeping, matches, names
from ..signatures import Panel
from ..storage import LEDGER
from ..tree import Snapshot
from ..words import some
from ..workspace import Workspace
from .outcome import Outcome
from .running import DEFAULTS, RunOptions, covered, run_targets


class Verification(NamedTuple):
    board: Board
    outcomes: Sequence[Outcome]
    # False if the base lists no reviewers, so that a decision was taken on its word.
    decisions_are_signed: bool


@contextmanager
def clean_checkout(workspace: Workspace, commit: str) -> Iterator[Workspace]:
    """The commit in a temporary repository, which borrows this one's objects and has its branches."""
    git, layout = workspace.git, workspace.git.layout
    with TemporaryDirectory(prefix="gatedeck-", ignore_cleanup_errors=True) as folder:
        top = Workspace(os.path.realpath(folder))
        algorithm = git.run("rev-parse", "--show-object-format").strip()
        top.git.run(
            "init", "--quiet", "--template=", "--initial-branch=gatedeck-verify", f"--object-format={algorithm}"
        )
        top.storage.write(".git/objects/info/alternates", os.fsencode(f"{layout.common_dir}/objects\n"))
        if os.path.exists(f"{layout.common_dir}/shallow"):
            shutil.copy(f"{layout.common_dir}/shallow", f"{folder}/.git")
        refs = git.run(
            "for-each-ref", "--format=create %(refname) %(objectname)", "refs/heads", "refs/remotes", "refs/tags"
        )
        top.git.run("update-ref", "--stdin", stdin=os.fsencode(refs))
        top.git.run("checkout", "--quiet", "--detach", commit)
        os.makedirs(root := os.path.normpath(f"{top.root}/{layout.prefix}"), exist_ok=True)
        yield Workspace(root)


def _panels(evaluation: Evaluation) -> dict[str, Panel]:
    listed = {status.id: Panel.of(status.mission.terms.get(status.id, {})) for status in evaluation.board.missions}
    return {mission_id: panel for mission_id, panel in listed.items() if panel.keys}


def _evaluated(workspace: Workspace, commit: str, ref: str) -> tuple[Evaluation, dict[str, Terms], set[str]]:
    with clean_checkout(workspace, commit) as base:
        evaluation = base.evaluate()
        if errors := [problem for problem in evaluation.board.errors if problem.file != "."]:
            raise GatedeckError(f"the definitions at {ref} cannot be read: {errors[0]}")
        terms = {
            status.id: plan.current_terms(evaluation.scene(status.mission)) for status in evaluation.board.missions
        }
        folder_gates = {f"gate {gate.id}": plan.wording(gate) for gate in evaluation.definitions.folder_gates}
        return evaluation, terms | {FOLDER_PLAN: {FOLDER_PLAN: folder_gates}}, set(base.storage.names(LEDGER))


def audit_of(workspace: Workspace, ref: str) -> Audit:
    """The reviewers are those of `ref` itself; the goalposts, those of the commit at which the branch left it."""
    tip = workspace.git.commit(ref)
    fork = workspace.git.ask("merge-base", tip, "HEAD")
    if not fork:
        raise GatedeckError(f"HEAD shares no commit with {ref} here; fetch the whole history")
    base, terms, records = _evaluated(workspace, fork, ref)
    panels = _panels(base if tip == fork else _evaluated(workspace, tip, ref)[0])

    def is_closed(mission: Mission) -> bool:
        completion = base.scene(mission).progress(mission.id).completion
        return base.mission_status(mission).state == CLOSED or completion is not None

    missions = [status.mission for status in base.board.missions]
    still_open = {mission.id: mission for mission in missions if not is_closed(mission)}
    closed = {mission.id: mission.digest for mission in missions if mission.id not in still_open}
    terms = {key: value for key, value in terms.items() if key in still_open or (key == FOLDER_PLAN and value[key])}
    return Audit(fork, records, still_open, terms, closed, panels, Panel.joint(panels.values()))


def _worked_on(scene: Scene, audit: Audit) -> list[str]:
    """The mission's parts that this branch started or completed."""
    return [
        owner.id
        for owner in scene.mission.owners
        if any(entry.name not in audit.records for entry in scene.ledger.entries(owner.id, START, COMPLETION))
    ]


def _strays(scene: Scene, audit: Audit, is_alone: bool) -> list[str]:
    """A start or a seal can be made by hand, so the whole branch is held to the fences once more."""
    mission, worked = scene.mission, _worked_on(scene, audit)
    subs = [sub for sub in mission.sub_missions if sub.id in worked or mission.id in worked]
    fenced = is_alone and bool(subs) and all(sub.fence is not None for sub in subs)
    accepted = {
        path
        for owner in mission.owners
        for entry in scene.counted(f"{owner.id}/scope", RISK)
        if entry.name not in audit.records
        for path in scene.ledger.open(entry).data["changed"]
    }

    def is_stray(path: str) -> bool:
        if names(mission.forbidden_paths, path):
            return True
        if bookkeeping(path) or matches(mission.shared_paths, path) or not (worked and is_alone):
            return False
        holders = [
            sub
            for sub in subs
            if matches(sub.fence or (), path) and not any(names(f, path) for f in scope.forbidden_lists(scene, sub.id))
        ]
        return (fenced and not holders) or (mission.fence is not None and not matches(mission.fence, path))

    changes = scene.tree.changes_since(Snapshot(audit.commit, {})) or {}
    return [path for path in changes if path not in accepted and is_stray(path)]


def _distrusted(
    evaluation: Evaluation, board: Board, outcomes: Sequence[Outcome], audit: Audit
) -> Iterator[GateStatus]:
    results = {outcome.gate.id: outcome for outcome in outcomes}
    scenes = [evaluation.scene(status.mission) for status in evaluation.board.missions if status.state != CLOSED]
    is_alone = sum(bool(_worked_on(scene, audit)) for scene in scenes) == 1
    judged = set()
    for status in board.gates:
        outcome, scene = results.get(status.id), evaluation.scene(status.gate)
        if "run" in status.gate.spec and status.state == PASSED and not (outcome and outcome.result == PASSED):
            status = status._replace(state=FAILED, reason=outcome.detail if outcome else "it was not run")
        elif status.gate.kind == "scope" and status.state in (PASSED, ACCEPTED_RISK) and scene not in judged:
            judged.add(scene)
            if strays := _strays(scene, audit, is_alone):
                status = status._replace(
                    state=FAILED, reason=f"out of bounds on this branch: {some(strays)}", changed=strays
                )
        yield status


def verify(
    workspace: Workspace,
    base: str,
    *names: str,
    cold: bool = False,
    strict: bool = False,
    actor: Actor | None = None,
    options: RunOptions = DEFAULTS,
) -> Verification:
    """With `cold`, HEAD is judged in a clean checkout, where nothing that is uncommitted or ignored can help."""
    audit, actor = audit_of(workspace, base), actor or Actor.here(workspace.git)
    with ExitStack() as stack:
        here = stack.enter_context(clean_checkout(workspace, workspace.git.commit("HEAD"))) if cold else workspace
        audited = here.under(audit)
        evaluation = audited.evaluate()
        targets = [target for name in names for target in evaluation.find_all(name)]
        outcomes, evaluation = run_targets(audited, evaluation, targets, actor, options._replace(force=True))
        board = covered(evaluation, targets, options)
        # Whatever was asked for, and in every shard, no goalpost may have moved.
        others = evaluation.covering(targets).gates if options.shard else ()
        extra = [
            s
            for s in (*evaluation.board.gates, *others)
            if s.gate.kind in ("plan", "removal") and s.gate.owner in audit.terms and s.changed
        ]
        extra += [status for status in others if not status.gate.is_runnable]
        board = board._replace(gates=list({status.id: status for status in (*board.gates, *extra)}.values()))
        gates = list(_distrusted(evaluation, board, outcomes, audit))
        if cold:
            outcomes = [outcome._replace(log=_kept_log(workspace, here, outcome)) for outcome in outcomes]
    return Verification(board._replace(gates=gates, strict=strict), outcomes, bool(audit.joint.keys))


def _kept_log(workspace: Workspace, temporary: Workspace, outcome: Outcome) -> str:
    if not os.path.exists(outcome.log):
        return ""
    return str(shutil.copy(outcome.log, workspace.storage.prepare(os.path.relpath(outcome.log, temporary.root))))
