"""Records a reviewer's verdict on what the work changed."""

import posixpath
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
from gatedeck.domain.model.record_data import ReplyData, ReviewData, StoredComment
from gatedeck.domain.model.records import REPLY, REVIEW, Record
from gatedeck.domain.model.review import LONGEST_COMMENT, Comment
from gatedeck.domain.recorder import append
from gatedeck.domain.sources.common.review_gate import review_gate
from gatedeck.domain.text import join_first, shell_word, slug
from gatedeck.domain.work.comments import open_comments
from gatedeck.domain.work.context import MissionContext
from gatedeck.domain.work.mission_state import binding
from gatedeck.domain.workspace import Workspace


def review_status(evaluation: Evaluation, name: str | None) -> GateStatus:
    """Gives the status of a mission's or sub-mission's review, even if its definition asks for none."""
    target = evaluation.owner(None) if name is None else evaluation.find(name)
    owner: Owner = evaluation.owner(target.owner) if isinstance(target, Gate) else target
    if evaluation.mission_status(owner).state == CLOSED:
        raise RefusedError(f"{owner.id} is closed")
    gate = KIND.gate_of(owner) or review_gate(owner)
    context = valid_context(evaluation, owner)
    if owner is evaluation.project and not under_review(gate, context):
        raise RefusedError("no file has changed, so there is nothing to review")
    return context.statuses.get(gate.id) or own_status(gate, context)


def _stored_comments(comments: Sequence[Comment], gate: Gate, context: MissionContext) -> list[StoredComment]:
    """Checks that each comment has its place, and numbers it."""
    reviews = context.ledger.records(gate.id, REVIEW)
    number = sum(len(record.data_of(REVIEW).get("comments", ())) for record in reviews)
    changes, stored = context.inputs.known_changes, []
    for comment in comments:
        path, line, last_line = comment.path, comment.line, max(comment.line, comment.last_line)
        entry = comment.entry
        if path and not entry:
            entry = changes.get(path, ("", ""))[0] if comment.is_on_removed else context.tree.entry(path)
        if path and not (entry or path in changes):
            raise GatedeckError(f"there is no file {path} to comment on")
        if not 0 < len(comment.text.strip()) <= LONGEST_COMMENT:
            raise GatedeckError(f"a comment has from 1 to {LONGEST_COMMENT:,} characters")
        is_current = entry.startswith("100") and entry == context.tree.entry(path)
        if is_current and last_line > len(context.checkout.storage.read(path).splitlines()):
            raise GatedeckError(f"{path} has no line {last_line}")
        number += 1
        stored.append(
            StoredComment(
                id=f"c{number}",
                path=path,
                line=line,
                last_line=last_line,
                entry=entry,
                is_on_removed=comment.is_on_removed,
                text=comment.text.strip(),
            )
        )
    return stored


def read_comment(text: str) -> Comment:
    """Reads a comment that is written as `FILE:LINE: TEXT`, `FILE:FIRST-LAST: TEXT` or `FILE: TEXT`."""
    found = re.fullmatch(r"(?s)(.+?)(?::(\d{1,9})(?:-(\d{1,9}))?)?:\s+(.*)", text.strip())
    if not found:
        raise GatedeckError("write a comment as 'FILE:LINE: TEXT', 'FILE:FIRST-LAST: TEXT' or 'FILE: TEXT'")
    return Comment(posixpath.normpath(found[1]), int(found[2] or 0), int(found[3] or found[2] or 0), found[4])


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
    comments: Sequence[Comment] = (),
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
    still_open = open_comments(gate, context)
    if not (findings or comments or still_open or passed):
        findings = [text]
    found = _with_earlier_ids(read_findings(findings), context, gate)
    if passed and (found or comments):
        raise GatedeckError("a passing review has no finding and no comment")
    if not (passed or found or comments or still_open):
        raise GatedeckError("say what must be fixed, with --finding or --comment")

    actor = actor or Actor.here(workspace.git)
    stuck = stuck_findings(gate, context)
    if stuck and not adjudicate:
        raise RefusedError(f"{join_first(stuck)} failed three reviews, so a human decides: {status.next}")
    if stuck or (passed and (gate.spec["by"] == HUMAN or any(comment.by_human for comment in still_open))):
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
    if comments:
        data["comments"] = _stored_comments(comments, gate, context)
    if still_open and not passed:
        data["still_open"] = [comment.id for comment in still_open]
    if stuck:
        data["adjudicates"] = True
    bindings = list(dict.fromkeys([review_binding(gate, context, commit), *status.bindings]))
    return record_verdict(context, REVIEW, status._replace(bindings=bindings), actor, data, assets)


def reply(
    workspace: Workspace,
    name: str | None,
    comment_id: str,
    text: str = "",
    *,
    resolve: bool = False,
    actor: Actor | None = None,
) -> Record:
    """Answers an open comment. With `resolve`, it closes the comment, which for a human's only a human may do."""
    evaluation = evaluate_to_act(workspace, actor)
    gate = review_status(evaluation, name).gate
    context, actor = evaluation.context(evaluation.owner(gate.owner)), actor or Actor.here(workspace.git)
    comments = {comment.id: comment for comment in open_comments(gate, context)}
    if comment_id not in comments:
        raise RefusedError(
            f"{gate.owner} has no open comment {comment_id}; the open ones are: {join_first(comments, 8) or 'none'}"
        )
    if len(text) > LONGEST_COMMENT or not (text.strip() or resolve):
        raise GatedeckError(f"a reply has from 1 to {LONGEST_COMMENT:,} characters; give it with --text")
    if resolve and comments[comment_id].by_human:
        actor = as_human(context, actor, f"review {shell_word(gate.owner)} --resolve {comment_id}")
    data = ReplyData(to=comment_id, text=text.strip(), resolves=resolve, by_human=actor.is_human or actor.decides)
    return append(context, REPLY, gate.id, actor, data, bound_to=binding(gate.id, comment_id))
