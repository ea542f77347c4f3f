"""Explains one gate."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.history.events import event_of
from gatedeck.domain.model.board import GateStatus
from gatedeck.domain.model.definitions import Gate, Problem
from gatedeck.domain.model.records import Record
from gatedeck.domain.model.views import Section
from gatedeck.domain.reports.explain import explain_gate, past_results
from gatedeck.domain.work.location import other_location
from gatedeck.domain.work.scope_rules import rule_for
from gatedeck.domain.workspace import Workspace


class Explanation(NamedTuple):
    """`other_location` says where the gate's work is, if that is not this checkout."""

    status: GateStatus
    sections: Sequence[Section]
    files: Sequence[str]
    results: Sequence[Record]
    other_location: str
    errors: Sequence[Problem]

    def as_json(self) -> dict[str, Any]:
        gate = self.status.gate
        return {
            **self.status.as_json(),
            "definition": {"file": gate.file, "line": gate.line, **gate.spec},
            "scope": {
                "paths": [glob.text for glob in gate.paths],
                "exclude_paths": [glob.text for glob in gate.exclude_paths],
                "files": self.files,
            },
            "results": [event_of(record).as_json() for record in self.results],
            "sections": [section._asdict() for section in self.sections],
        }


class ScopeRule(NamedTuple):
    path: str
    in_scope: bool
    rule: str


def where_else(evaluation: Evaluation, gate: Gate) -> str:
    """Says where the gate's unfinished work is, if that is another worktree or branch."""
    context = evaluation.context(gate)
    if not context.mission.id or not context.elsewhere or context.work_state(gate.owner).done:
        return ""
    return other_location(context, gate.owner)


def why(workspace: Workspace, name: str) -> Explanation:
    evaluation = workspace.evaluate()
    gate = evaluation.gate(name)
    context = evaluation.context(gate)
    return Explanation(
        evaluation.status(gate),
        explain_gate(evaluation, gate),
        list(context.tree.files(context.scope(gate))),
        past_results(gate, context),
        where_else(evaluation, gate),
        evaluation.board.errors,
    )


def scope_rules(workspace: Workspace, name: str, paths: Sequence[str]) -> tuple[Gate, list[ScopeRule]]:
    """Says which rule puts each of these paths in or out of a gate's scope."""
    evaluation = workspace.evaluate()
    gate = evaluation.gate(name)
    return gate, [ScopeRule(path, *rule_for(gate, evaluation.context(gate), path)) for path in paths]
