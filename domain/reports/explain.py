"""Why a gate or a piece of work stands as it does: what `why`, the prompts and the detail pane show."""

from collections.abc import Iterable, Iterator

from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.gates import plan, review, scope
from gatedeck.domain.gates.common import changes_since_snapshot
from gatedeck.domain.git.diff import patch
from gatedeck.domain.history.events import event_of
from gatedeck.domain.ledger.reader import DamagedRecordError
from gatedeck.domain.model.amendments import PROTECTED, Amendment
from gatedeck.domain.model.board import FAILED, RUNNING, STALE, GateStatus
from gatedeck.domain.model.definitions import Gate, Globs, Mission, Owner, canonical_text
from gatedeck.domain.model.records import REVIEW, RUN
from gatedeck.domain.model.views import DIFF, LOG, MARKDOWN, Event, Section
from gatedeck.domain.reports.resume import checkpoints
from gatedeck.domain.system.process import tail
from gatedeck.domain.system.run_locks import log_path
from gatedeck.domain.text import first_lines, hunks, pluralize
from gatedeck.domain.work.context import MissionContext
from gatedeck.domain.work.scope_rules import hidden_counts

_MOST_FILES = 12
_MOST_RESULTS = 10
_LOG_LINES = 200


def _term_lines(amendment: Amendment) -> Iterator[str]:
    yield f"@@ {amendment.owner}: {amendment.name}"
    lines = hunks(amendment.before.splitlines(), amendment.after.splitlines())
    yield from (line for line in lines if not line.startswith("@@"))


def terms_diff(changes: Iterable[Amendment]) -> str:
    return "\n".join(line for change in changes for line in _term_lines(change))


def _is_document(term: str) -> bool:
    return term.lower().endswith(".md") and not term.startswith((PROTECTED, "gate "))


def _document(context: MissionContext, name: str) -> str:
    """One of a change's own files."""
    folder = context.mission.notes.get("folder")
    content = context.checkout.storage.content(f"{folder}/{name}") if folder else None
    return (content or b"").decode("utf-8-sig", "replace").replace("\r\n", "\n").strip()


def _term_in_words(name: str, text: str) -> str:
    if name.startswith(PROTECTED):
        return f"protects {name.removeprefix(PROTECTED)}"
    if "\n" in text or name.startswith("gate "):
        return f"{name}:" + "".join(f"\n  {line}" for line in text.splitlines())
    return f"{name}: {text}"


def _plan_sections(gate: Gate, context: MissionContext) -> Iterator[Section]:
    known = plan.baselines(gate, context)
    changes = plan.amendments(gate, context) if known else []
    if changes:
        terms = terms_diff(change for change in changes if not change.protected_path)
        files = {change.protected_path: (change.before, change.after) for change in changes if change.protected_path}
        since = (
            "its approval"
            if known[0].kind == "approval"
            else "the base"
            if context.checkout.base_branch
            else "work started"
        )
        yield Section(f"Changed since {since}", "\n".join([terms, patch(context.checkout, files)]).strip("\n"), DIFF)
        return
    for owner, terms_of_owner in plan.current_terms(context).items():
        lines = [
            _term_in_words(name, text)
            for name, text in terms_of_owner.items()
            if name not in ("mission", "sub-mission") and not _is_document(name)
        ]
        yield Section(owner, "\n".join(lines))
        yield from (Section(name, _document(context, name), MARKDOWN) for name in terms_of_owner if _is_document(name))


def _patterns(globs: Globs | None) -> str:
    return ", ".join(glob.text for glob in globs or ())


def fence_in_words(context: MissionContext, owner: Owner) -> str:
    lists = {
        "allowed": "" if owner.fence is None else _patterns(owner.fence) or "nothing",
        "shared": _patterns(context.mission.shared_paths),
        "forbidden": ", ".join(map(_patterns, scope.forbidden_lists(context, owner.id))),
    }
    return "\n".join(f"{name}: {patterns}" for name, patterns in lists.items() if patterns)


def _scope_sections(status: GateStatus, context: MissionContext) -> Iterator[Section]:
    gate = status.gate
    if status.changed and (found := scope.find_violations(gate, context)):
        yield Section("Changed, and git-ignored", first_lines(found.ignored or (), _MOST_FILES))
        yield Section("Out of bounds", patch(context.checkout, found.forbidden | found.outside), DIFF)
    yield Section("Fence", fence_in_words(context, context.owner(gate.owner)))
    if status.met():
        yield Section("Changed by this work", first_lines(context.source_changes(gate.owner) or (), _MOST_FILES))


def scope_in_words(gate: Gate, context: MissionContext) -> str:
    default = "the whole tree, less bookkeeping"
    if gate.owner in context.subs:
        default += " and the fences of siblings that it does not depend on"
    return _patterns(gate.paths) or default


def _evidence_sections(status: GateStatus, context: MissionContext, log_lines: int) -> Iterator[Section]:
    gate, record = status.gate, status.record
    if gate.spec.get("ask"):
        yield Section("Question", gate.spec["ask"])
    if status.state == STALE and record:
        changes = changes_since_snapshot(record.snapshot, gate, context)
        yield Section("Changed since", patch(context.checkout, changes or {}), DIFF)
    elif gate.kind == "judgment" and not status.met() and context.mission.id and context.start_of(gate.owner):
        changes = context.work(gate.owner).changes or {}
        in_scope = {path: pair for path, pair in changes.items() if path in context.scope(gate)}
        yield Section("Changed by this work", patch(context.checkout, in_scope), DIFF)
    if record and (said := record.comment):
        assets = "".join(f"\nasset: {asset['name']} ({asset['path']})" for asset in record.assets)
        yield Section(f"{record.who}, {record.age} ago", said + assets)
    if gate.is_runnable:
        latest = context.ledger.last(gate.id, RUN)
        is_latest = record is not None and [entry.id for entry in latest] == [record.id]
        title = (
            "Output"
            if status.state == RUNNING or (is_latest and status.state != STALE)
            else "Output of its last run here"
        )
        yield Section(
            title,
            tail(
                context.checkout.storage.path(log_path(gate.id)),
                log_lines if status.state in (FAILED, RUNNING) else log_lines // 20,
            ),
            LOG,
        )


def _review_sections(gate: Gate, context: MissionContext) -> Iterator[Section]:
    earlier = list(context.ledger.readable(context.ledger.entries(gate.id, REVIEW)))
    yield from (Section(f"{record.who}, {record.age} ago", record.comment) for record in earlier[-1:])
    texts = {finding: text for record in earlier for finding, text in record.data_of(REVIEW)["findings"].items()}
    lines = (
        f"{finding}, {pluralize(count, 'time')}: {texts.get(finding, '')}"
        for finding, count in review.strikes(gate, context).items()
    )
    yield Section("Open findings", "\n".join(line.removesuffix(": ") for line in lines))
    yield Section(
        "To review",
        patch(context.checkout, review.under_review(gate, context) or review.published_specs(gate, context)),
        DIFF,
    )


def past_results(gate: Gate, context: MissionContext) -> list[Event]:
    return [
        event_of(record) for record in context.ledger.readable(context.ledger.entries(gate.id)[::-1][:_MOST_RESULTS])
    ]


def _gate_sections(evaluation: Evaluation, gate: Gate, log_lines: int) -> Iterator[Section]:
    context = evaluation.context(gate)
    status = context.statuses.get(gate.id)
    if gate.kind == "review":
        yield from _review_sections(gate, context)
    elif gate.kind == "plan" or status is None:
        yield from _plan_sections(gate, context)
    elif gate.kind == "tasks":
        boxes = (f"{'  ' * task.depth}[{'x' if task.done else ' '}] {task.text}" for task in context.mission.tasks)
        yield Section(gate.file, "\n".join(boxes))
    elif gate.kind == "specs":
        from gatedeck.domain.reports.sync_plan import plan_sync

        sync = plan_sync(evaluation, gate.owner)
        yield from (Section("Cannot be synced", sync.refusal()), Section("A sync would change", sync.diff, DIFF))
    elif gate.kind == "scope":
        yield from _scope_sections(status, context)
    else:
        yield from _evidence_sections(status, context, log_lines)
        yield Section(
            f"Definition ({gate.file}:{gate.line or 1})", canonical_text(gate._replace(paths=(), exclude_paths=()))
        )
        if gate.external:
            yield Section(f"Recorded by {gate.external.tool}", f"{gate.external.file}\n{gate.external.detail}".strip())
        if gate.kind not in ("file", "completion", "removal"):
            files = context.tree.files(context.scope(gate))
            yield Section(
                f"Scope, {pluralize(len(files), 'file')}: {scope_in_words(gate, context)}",
                first_lines(files, _MOST_FILES) or "no file matches",
            )
            hidden = hidden_counts(gate, context)
            yield Section(
                "Left out", "\n".join(f"{pluralize(count, 'file')} by {rule}" for rule, count in hidden.items())
            )
    results = (
        f"{event.local_time} {event.summary.removeprefix(gate.id + ' ')}" for event in past_results(gate, context)
    )
    yield Section("Past results", "\n".join(results))


def explain_gate(evaluation: Evaluation, gate: Gate, log_lines: int = _LOG_LINES) -> list[Section]:
    try:
        return [section for section in _gate_sections(evaluation, gate, log_lines) if section.body]
    except DamagedRecordError as damage:
        return [Section("Damaged record", str(damage.problem))]


def explain_owner(evaluation: Evaluation, owner: Owner) -> list[Section]:
    context, board = evaluation.context(owner), evaluation.narrowed(owner)
    claim = evaluation.owner_status(owner).claim
    proposal = _document(context, "proposal.md") if isinstance(owner, Mission) else ""
    sections = [
        Section("Held by", f"{claim.holder_and_branch}, for {claim.age}" if claim else ""),
        Section("Checkpoint", "".join(f"next: {saved.next}" for saved in checkpoints(context, owner.id)[:1])),
        Section("proposal.md", proposal, MARKDOWN) if proposal else Section("Goal", owner.goal.strip()),
    ]
    if isinstance(owner, Mission):
        states = {status.id: status.state for status in board.gates}
        criteria = (f"{text.strip()} ({states.get(gate, 'closed')})" for text, gate in owner.criteria)
        sections += [Section("Done when", "\n".join(criteria)), Section("Constraints", "\n".join(owner.constraints))]
    sections.append(Section("Fence", fence_in_words(context, owner)))
    if context.work_state(owner.id).first_start:
        sections.append(
            Section("Changed by this work", patch(context.checkout, context.source_changes(owner.id) or {}), DIFF)
        )
    return [section for section in sections if section.body]
