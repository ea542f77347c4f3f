"""Finds every problem of a workspace, including those that are too slow to look for at each evaluation."""

import os
from collections.abc import Iterator

from gatedeck.domain import plugins
from gatedeck.domain.errors import GatedeckError, GitError
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.gates.registry import kind_of
from gatedeck.domain.history.decisions import read_decisions
from gatedeck.domain.model.board import CLOSED
from gatedeck.domain.model.definitions import Mission, Problem
from gatedeck.domain.model.paths import LEDGER
from gatedeck.domain.model.patterns import is_anchored, matches, may_match_inside
from gatedeck.domain.reports.drift import drift
from gatedeck.domain.reports.overlaps import overlaps, wholly_forbidden
from gatedeck.domain.text import join_first, pluralize
from gatedeck.domain.work.context import MissionContext
from gatedeck.domain.work.scope_rules import carved_and_uncovered
from gatedeck.domain.workspace import Workspace


def fence_conflicts(context: MissionContext) -> Iterator[Problem]:
    for owner in context.mission.owners:
        for glob in owner.fence or ():
            if any(wholly_forbidden(glob, forbidden) for forbidden in context.policy(owner.id).forbidden_lists):
                message = f"{owner.id} is allowed '{glob.text}', which is forbidden"
                yield Problem(
                    "error", owner.file, owner.line, message, "forbidden beats allowed, so remove one of the two"
                )


def _fence_problems(context: MissionContext) -> Iterator[Problem]:
    yield from fence_conflicts(context)
    for first, second, _, example, concurrent in overlaps(context):
        if concurrent and example not in context.checkout.metadata:
            sub = context.subs[second]
            message = f"{first} and {second} can run at once, and both fences hold {example}"
            yield Problem("warning", sub.file, sub.line, message, "narrow a fence, order them, or use `shared_paths`")


def _unprotected(context: MissionContext) -> Iterator[Problem]:
    """A plan's terms have one entry for a whole submodule, so a pattern for a file in it protects nothing."""
    mission = context.mission
    anchored = tuple(glob for glob in mission.protected_paths if glob.negated or is_anchored(glob))
    for path in context.tree.submodules:
        if may_match_inside(anchored, path) and not matches(mission.protected_paths, path):
            message = f"`protected_paths` of {mission.id} does not reach into the submodule {path}"
            yield Problem("warning", mission.file, mission.line, message, f"list `/{path}` to protect all of it")


def _gate_problems(evaluation: Evaluation) -> Iterator[Problem]:
    for status in evaluation.board.gates:
        yield from kind_of(status.gate).problems(status, evaluation.context(status.gate))


def _carve_out_problems(evaluation: Evaluation) -> Iterator[Problem]:
    gates = [status.gate for status in evaluation.board.gates if status.gate.notes.is_folder_gate]
    for gate in gates:
        for origin, paths in carved_and_uncovered(gate, evaluation.context(gate), gates).items():
            lost = f"{pluralize(len(paths), 'file')} of {gate.id}, {origin}"
            message = f"no {gate.notes.capability} check covers {lost}: {join_first(paths)}"
            yield Problem("warning", gate.file, gate.line, message, "widen the deeper check's `paths`")


def _plugin_problems(workspace: Workspace) -> Iterator[Problem]:
    for plugin in plugins.registered(plugins.VALIDATORS).values():
        try:
            yield from plugins.call(plugin, lambda found: [Problem(*problem) for problem in found], workspace)
        except GatedeckError as error:
            yield Problem("error", ".", None, str(error))


def _ledger_problems(evaluation: Evaluation) -> Iterator[Problem]:
    checkout, ledger = evaluation.checkout, evaluation.ledger
    for record in ledger.readable(ledger.everything()):
        for asset in record.assets:
            if not os.path.isfile(checkout.storage.path(asset["path"])):
                yield Problem(
                    "warning",
                    asset["path"],
                    None,
                    f"an asset of {record.subject} is missing",
                    "commit .mission/assets/",
                )
    yield from ledger.problems.values()
    if checkout.git.is_ignored(f"{LEDGER}/record.json"):
        yield Problem(
            "warning",
            LEDGER,
            None,
            "git ignores the ledger, so no clone or worktree has its records",
            "stop ignoring it",
        )


def _decision_problems(workspace: Workspace) -> Iterator[Problem]:
    first: dict[int, str] = {}
    for decision in read_decisions(workspace.storage):
        if first.setdefault(decision.number, decision.file) != decision.file:
            yield Problem("warning", decision.file, 1, f"{first[decision.number]} is {decision.id} too", "renumber one")
        if decision.doubt:
            remedy = f"a human runs `gatedeck decide --accept {decision.id}`"
            yield Problem("warning", decision.file, 1, f"{decision.id} is not in force: {decision.doubt}", remedy)


def _home(mission: Mission) -> str:
    return f"{mission.notes.folder}/" if mission.notes.folder else mission.file


def validate(workspace: Workspace, name: str | None = None) -> list[Problem]:
    """Lists the workspace's problems, errors first.

    It opens every record. Given a mission's name, it leaves out the files of the other missions.
    """
    try:
        evaluation = workspace.evaluate()
    except GitError as error:
        return [Problem("error", ".", None, str(error))]
    problems = [*evaluation.board.problems, *_ledger_problems(evaluation), *_gate_problems(evaluation)]
    for status in evaluation.board.missions:
        if status.state != CLOSED:
            problems += _fence_problems(evaluation.context(status.mission))
            problems += _unprotected(evaluation.context(status.mission))
    problems += [
        *_unprotected(evaluation.context(evaluation.project)),
        *_carve_out_problems(evaluation),
        *drift(workspace, evaluation),
        *_decision_problems(workspace),
        *_plugin_problems(workspace),
    ]
    if name is not None:
        own = _home(evaluation.context(evaluation.owner(name)).mission)
        theirs = tuple({_home(status.mission) for status in evaluation.board.missions} - {own, ""})
        problems = [problem for problem in problems if not problem.file.startswith(theirs)]
    return sorted(dict.fromkeys(problems), key=lambda problem: problem.severity)
