"""Why an edit, or a commit, must not happen. The `scope` gate judges whatever gets past this."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from gatedeck.domain.agents.claims import Claim
from gatedeck.domain.model.board import CLOSED, FAILED
from gatedeck.domain.model.definitions import Mission, Owner, SubMission
from gatedeck.domain.model.metadata import Metadata
from gatedeck.domain.model.paths import LEDGER, LOCAL
from gatedeck.domain.model.patterns import forbids
from gatedeck.domain.model.policy import PathPolicy
from gatedeck.domain.text import join_first, one_line, shell_word

if TYPE_CHECKING:
    from gatedeck.domain.evaluation.result import Evaluation


def is_the_record(path: str) -> bool:
    """Of any workspace. A file system may ignore letter case."""
    return (
        any(f"/{folder}/" in f"/{path.lower()}/" for folder in (LEDGER, LOCAL)) or os.path.basename(path) == ".mission"
    )


class Objection(NamedTuple):
    """Why an edit is refused, and what the agent can do about it."""

    cause: str
    advice: str

    def __str__(self) -> str:
        return f"{self.cause}. {self.advice}"


RECORD_OBJECTION = Objection(
    "Only gatedeck writes under .mission/ledger/ and .mission/local/",
    'Use `gatedeck run`, `evidence` or `complete`; for a human\'s decision, `gatedeck ask "..."`.',
)


def ask_for_path(path: str) -> str:
    return f'`gatedeck ask --allow {shell_word(path.removesuffix("/*"))} "why"`'


def _way_out(path: str) -> str:
    return f"If it must change, ask your human with {ask_for_path(path)}. To undo an earlier edit, use `git restore`."


def _owners(claim: Claim) -> Sequence[Owner]:
    return [claim.mission, claim.owner]


def _permits(claim: Claim, path: str, project: Mission, metadata: Metadata, ignores_case: Callable[[], bool]) -> bool:
    subs: Sequence[SubMission | None] = claim.mission.sub_missions or [None]
    if isinstance(claim.owner, SubMission):
        subs = [claim.owner]
    return any(PathPolicy(metadata, ignores_case, project, claim.mission, sub).allows(path) for sub in subs)


def forbidding(
    path: str,
    missions: Sequence[Mission],
    claims: Sequence[Claim],
    metadata: Metadata,
    ignores_case: Callable[[], bool],
) -> Objection | None:
    """Judges by the project and the claimed work; without a claim, by every mission."""
    owners: list[Owner] = [mission for mission in missions if mission.notes.is_permanent or not claims]
    owners += [owner for claim in claims for owner in _owners(claim)]
    found = next((owner for owner in owners if forbids(owner.forbidden_paths, path, metadata, ignores_case)), None)
    return Objection(f"{path} is among the forbidden paths of {found.id}", _way_out(path)) if found else None


def fencing(
    path: str, project: Mission, claims: Sequence[Claim], metadata: Metadata, ignores_case: Callable[[], bool]
) -> Objection | None:
    if not claims or any(_permits(claim, path, project, metadata, ignores_case) for claim in claims):
        return None
    fences = (owner.fence or () for claim in claims for owner in _owners(claim))
    patterns = one_line(", ".join(dict.fromkeys(glob.text for fence in fences for glob in fence)), 300)
    held = join_first([claim.owner.id for claim in claims])
    return Objection(f"{path} is outside the fence of {held}" + (f" ({patterns})" if patterns else ""), _way_out(path))


def open_missions(evaluation: Evaluation) -> list[Mission]:
    return [
        status.mission for status in evaluation.board.missions if status.state != CLOSED and not status.mission.broken
    ]


def commit_objections(evaluation: Evaluation) -> Iterator[str]:
    """Of an evaluation of the index. Unfinished work is no objection, nor is a fence that nobody has claimed."""
    from gatedeck.domain.gates.scope import find_violations

    yield from map(str, evaluation.board.file_errors)
    for status in evaluation.board.gates:
        if status.traits.guards_paths and status.state == FAILED:
            context, owner_id = evaluation.context(status.gate), status.gate.owner
            staged = [path for path in status.changed or () if path in context.tree.dirty]
            if not context.work_state(owner_id).held_here:
                found = None if owner_id in context.subs else find_violations(status.gate, context)
                forbidden = found.in_tree(found.forbidden) if found else []
                staged = [path for path in staged if path in forbidden]
            if staged:
                why = f"gatedeck why {shell_word(status.id)}"
                yield f"out of bounds for {owner_id}: {join_first(staged, 8)}; see `{why}`"
