"""Adds the definitions that only the ledger has: direct changes, `--verify` commands, and reviews nobody asked for."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from gatedeck.domain.digest import digest
from gatedeck.domain.ledger.reader import Ledger
from gatedeck.domain.model.definitions import Definitions, Gate, GateNotes, Mission, MissionNotes, Owner, SubMission
from gatedeck.domain.model.paths import LEDGER
from gatedeck.domain.model.records import CHOICE, REVIEW, RUN, START, Record
from gatedeck.domain.sources.project.format import no_project
from gatedeck.domain.text import one_line

# The binding of a start that defines a direct change. It lets such a record be found by its file name.
DIRECT = "direct"

AnyOwner = TypeVar("AnyOwner", Mission, SubMission)


def direct_change(name: str, scope: str, file: str = "") -> Mission:
    terms = {name: {"mission": name, "goal": scope}}
    kinds = {"plan": "The plan is approved", "completion": "The work is complete"}
    gates = tuple(
        Gate(f"{name}/{kind}", name, kind, title, {}, digest(kind), file, None) for kind, title in kinds.items()
    )
    return Mission(
        name,
        one_line(scope, 60),
        scope,
        file,
        terms=terms,
        digest=digest(terms),
        notes=MissionNotes(is_direct=True),
        gates=gates,
    )


def _chosen_gates(owner: Owner, ledger: Ledger) -> Iterator[Gate]:
    """Gives a gate for each command that `--verify` added.

    A later command adds to the earlier ones. It replaces one only if that could never start, as with a typo.
    """
    choices: Sequence[Record] = list(ledger.readable(ledger.entries(owner.id, CHOICE)))
    replaced: list[str] = []
    for choice in choices:
        gate_id = choice.data_of(CHOICE)["gate"]
        command = choice.data_of(CHOICE)["command"]
        if choice is not choices[-1]:
            runs = list(ledger.readable(ledger.entries(gate_id, RUN)))
            if runs and all("never_began" in run.data_of(RUN) for run in runs):
                replaced.append(command)
                continue
        spec = {"run": command}
        file = f"{LEDGER}/{choice.file_name}"
        notes = GateNotes(chosen_by=choice.who, replaced_commands=replaced)
        yield Gate(gate_id, owner.id, "command", command, spec, digest(spec), file, None, notes)
        replaced = []


def _extended(owner: AnyOwner, ledger: Ledger) -> AnyOwner:
    from gatedeck.domain.gates import completion, review
    from gatedeck.domain.sources.common.review_gate import review_gate

    gates: list[Gate] = list(_chosen_gates(owner, ledger))
    if ledger.has_kind(REVIEW):
        unasked = review_gate(owner)
        if not review.KIND.gate_of(owner) and ledger.entries(unasked.id, REVIEW):
            gates.append(unasked)
    # Once a command checks the work, it no longer needs the placeholder gate.
    is_checked = any(gate.command for gate in gates)
    kept: list[Gate] = [gate for gate in owner.gates if not (is_checked and gate is completion.KIND.gate_of(owner))]
    return owner._replace(gates=tuple(kept + gates))


def _with_open_review(project: Mission, ledger: Ledger) -> Mission:
    """A task that a review has sent back needs another, though the project asks for none."""
    from gatedeck.domain.gates import review
    from gatedeck.domain.sources.common.review_gate import review_gate

    unasked = review_gate(project)
    if review.KIND.gate_of(project) or not ledger.entries(unasked.id, REVIEW):
        return project
    return project._replace(gates=(*project.gates, unasked._replace(notes=GateNotes(is_only_after_failure=True))))


def with_recorded(definitions: Definitions, ledger: Ledger) -> Definitions:
    missions = {mission.id: mission for mission in definitions.work}
    for start in ledger.readable(entry for entry in ledger.everything(START) if entry.binding == DIRECT):
        if start.subject not in missions:
            missions[start.subject] = direct_change(
                start.subject, start.data_of(START)["scope"], f"{LEDGER}/{start.file_name}"
            )
    project = definitions.project
    if not project.notes.format:
        project = no_project(missions)
    if ledger.has_kind(CHOICE) or ledger.has_kind(REVIEW):
        for mission in missions.values():
            subs = tuple(_extended(sub, ledger) for sub in mission.sub_missions)
            missions[mission.id] = _extended(mission._replace(sub_missions=subs), ledger)
        project = _with_open_review(project, ledger)
    return definitions._replace(missions=(project, *missions.values()))
