"""Records a reviewer's verdict on what the work changed."""

import re
from collections.abc import Mapping, Sequence

from gatedeck.domain.actions.decide.common import as_human, record_verdict, wakes_agents
from gatedeck.domain.activity import evaluate_to_act
from gatedeck.domain.errors import ChangedError, GatedeckError, RefusedError
from gatedeck.domain.evaluation.result import Evaluation, valid_context
from gatedeck.domain.gates.registry import own_status
from gatedeck.domain.gates.review import KIND, published_specs, review_binding, stuck_findings, under_review
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.board import CLOSED, HUMAN, GateStatus
from gatedeck.domain.model.definitions import Gate, Owner
from gatedeck.domain.model.record_data import ReviewData
from gatedeck.domain.model.records import REVIEW, Record
from gatedeck.domain.sources.common.review_gate import review_gate
from gatedeck.domain.text import join_first, shell_word, slug
from gatedeck.domain.work.context import MissionContext
from gatedeck.domain.workspace import Workspace


def review_status(evaluation: Evaluation, name: str | None) -> GateStatus:
    """Gives the status of a mission's or sub-mission's review, even if its definition asks for none."""
    target = evaluation.owner(None) if name is None else evaluation.find(name)
    owner: Owner = evaluation.owner(target.owner) if isinstance(target, Gate) else target
    if evaluation.mission_status(owner).state == CLOSED:
        raise RefusedError(f"{owner.id} is closed")
    if owner is evaluation.project and not KIND.gate_of(owner):
        raise RefusedError(f"no mission is open, and {owner.file} asks for no review; add `review: mission` to it")
    gate = KIND.gate_of(owner) or review_gate(owner)
    context = valid_context(evaluation, owner)
    return context.statuses.get(gate.id) or own_status(gate, context)


def read_findings(texts: Sequence[str]) -> dict[str, str]:
    """Reads findings, each written as `id`, as `id: what is wrong`, or as prose from which an id is made."""
    findings = {}
    for text in filter(None, map(str.strip, texts)):
        named = re.fullmatch(r"([\w.:-]{1,128}?)(?::\s+(.*))?", text, re.DOTALL)
        if named:
            findings[named[1].lower()] = named[2] or ""
        else:
            finding_id = slug(text)[:48].strip("-") or "finding"
            findings[finding_id] = text
    return findings


def _with_earlier_ids(findings: Mapping[str, str], context: MissionContext, gate: Gate) -> dict[str, str]:
    """Gives each finding the id of an earlier one with the same words, so a new id cannot reset its count."""
    earlier = context.ledger.readable(context.ledger.entries(gate.id, REVIEW))
    ids = {}
    for record in earlier:
        for finding, text in record.data_of(REVIEW)["findings"].items():
            if text:
                ids[slug(text)] = finding
    return {ids.get(slug(text), finding): text for finding, text in findings.items()}


def _did_the_work(context: MissionContext, owner_id: str, actor: Actor) -> bool:
    owners = context.mission.owners
    if owner_id != context.mission.id:
        owners = [context.owner(owner_id), context.mission]
    starts = (claim for owner in owners for claim in context.work_state(owner.id).claims if claim.kind == "start")
    # An agent that gives no name may be any of the sessions of its kind.
    return any(
        claim.holder == actor.name
        or (not (actor.is_named or actor.is_human) and claim.actor.get("agent") == actor.agent)
        for claim in starts
    )


@wakes_agents
def review(
    workspace: Workspace,
    name: str | None = None,
    *,
    passed: bool,
    text: str = "",
    findings: Sequence[str] = (),
    assets: Sequence[str] = (),
    base: str = "",
    adjudicate: bool = False,
    actor: Actor | None = None,
    seen: str | None = None,
) -> Record:
    """Records a review. With `adjudicate`, a human allows it after one finding has failed three times."""
    evaluation = evaluate_to_act(workspace, actor)
    status = review_status(evaluation, name)
    gate = status.gate
    context = evaluation.context(evaluation.owner(gate.owner))
    commit = workspace.git.commit(base) if base else ""
    if not (under_review(gate, context, commit) or published_specs(gate, context)):
        raise RefusedError(
            f"{gate.owner} has changed no file, so there is nothing to review; --base REF widens the range"
        )
    if not status.bindings:
        raise RefusedError(f"{gate.id} cannot be judged: {status.reason}")
    if seen is not None and seen != status.bindings[0]:
        raise ChangedError(f"{gate.id} changed while you were reviewing; look at it again")
    if not findings and not passed:
        findings = [text]
    found = _with_earlier_ids(read_findings(findings), context, gate)
    if passed and found:
        raise GatedeckError("a passing review has no finding")
    if not passed and not found:
        raise GatedeckError("say what must be fixed, with --finding")

    actor = actor or Actor.here(workspace.git)
    stuck = stuck_findings(gate, context)
    if stuck and not adjudicate:
        raise RefusedError(f"{join_first(stuck)} failed three reviews, so a human decides: {status.next}")
    if stuck or (passed and gate.spec["by"] == HUMAN):
        actor = as_human(context, actor, f"review {shell_word(gate.owner)} --verdict ...")
    is_own = _did_the_work(context, gate.owner, actor)
    if passed and is_own and gate.spec["by"] == "another":
        raise RefusedError(f"{actor.name} did this work, and the mission asks for another reviewer")

    data: ReviewData = {
        "passed": passed,
        "text": text.strip(),
        "findings": found,
        "self_review": is_own,
        "since": commit or context.inputs.base.commit,
    }
    if commit:
        data["base"] = commit
    if stuck:
        data["adjudicates"] = True
    bindings = list(dict.fromkeys([review_binding(gate, context, commit), *status.bindings]))
    return record_verdict(context, REVIEW, status._replace(bindings=bindings), actor, data, assets)
