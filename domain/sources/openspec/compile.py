"""Compiles a folder under `changes/` or `openspec/changes/`, as spec-superflow and OpenSpec keep them."""

import posixpath
import re
from collections.abc import Iterator

from gatedeck.domain.digest import digest
from gatedeck.domain.model.definitions import Definitions, Gate, GateNotes, Problem
from gatedeck.domain.model.deltas import BROKEN, DeltaState, Fault
from gatedeck.domain.sources.common.build import Extras, assemble, make_gate
from gatedeck.domain.sources.common.markdown import Markdown
from gatedeck.domain.sources.common.reader import Reader, UnreadableFileError
from gatedeck.domain.sources.common.review_gate import review_gate
from gatedeck.domain.sources.common.schema import Document
from gatedeck.domain.sources.mission_spec.compile import draft_mission, read_tasks
from gatedeck.domain.sources.mission_spec.schema import MissionEntry, MissionFile
from gatedeck.domain.sources.openspec.apply_delta import publish
from gatedeck.domain.sources.openspec.delta import Delta
from gatedeck.domain.sources.openspec.paths import SETTINGS_FILE, archived_id
from gatedeck.domain.sources.openspec.requirements import sections
from gatedeck.domain.sources.openspec.results import RecordedChange
from gatedeck.domain.text import one_line

_MAX_CAPABILITY_DEPTH = 8
_DIGEST_LENGTH = 16
_MAX_TITLE_LENGTH = 60


def _delta_files(reader: Reader, folder: str, depth: int = 0) -> Iterator[str]:
    if depth >= _MAX_CAPABILITY_DEPTH:
        return
    for name in reader.names(folder):
        lower_name = name.lower()
        if lower_name.endswith(".md"):
            # A file directly in `specs/` is listed too, so that `try_delta` reports it as misplaced.
            is_misplaced = depth == 0 and lower_name != "readme.md"
            if lower_name == "spec.md" or is_misplaced:
                yield f"{folder}/{name}"
        elif not name.startswith("."):
            yield from _delta_files(reader, f"{folder}/{name}", depth + 1)


def try_delta(reader: Reader, file: str, folder: str) -> tuple[DeltaState, bytes]:
    """Gives the delta's state, and its baseline as it would be after a sync."""
    capability = posixpath.dirname(file.removeprefix(f"{folder}/specs/"))
    baseline = f"{folder.partition('changes/')[0]}specs/{capability}/spec.md"
    try:
        if not capability or ("/" in capability and not folder.startswith("openspec/")):
            raise UnreadableFileError("a delta belongs at specs/<capability>/spec.md")
        page = Markdown(reader.content(file) or b"")
        before = reader.content(baseline)
        delta = Delta(file, page)
        after = publish(delta, before, capability)
    except UnreadableFileError as error:
        return DeltaState(file, baseline, "", "", False, {}, {}, [Fault(file, None, str(error), BROKEN, "")]), b""
    counts = {name: len(getattr(delta, name)) for name in ("added", "modified", "removed", "renamed")}
    delta_digest = digest(page.meaning())[:_DIGEST_LENGTH]
    baseline_digest = digest(Markdown(before or b"").meaning())[:_DIGEST_LENGTH]
    state = DeltaState(
        file, baseline, delta_digest, baseline_digest, after == before, counts, delta.replaces, delta.faults
    )
    return state, after


def _title_and_purpose(proposal: Markdown) -> tuple[str, str]:
    """Gives a proposal's title and its text under Why. Without such a section, it gives the text after the title."""
    parts = sections(proposal)
    title = ""
    # The first part is whatever comes before the first heading.
    if len(parts) > 1 and parts[1].heading.level == 1:
        title = parts[1].heading.text
    why = next((part for part in parts if re.search(r"(?i)\bwhy\b", part.heading.text)), None)
    if why:
        lines = proposal.lines[why.heading.row + 1 : why.end]
    elif title:
        lines = proposal.lines[1:]
    else:
        lines = proposal.lines
    return title, Markdown("".join(lines).encode(errors="replace")).meaning()


class _ChangeCompiler:
    def __init__(self, reader: Reader, folder: str) -> None:
        self._reader = reader
        self._folder = folder
        self.problems: list[Problem] = []
        self._names = {name.lower(): name for name in reader.names(folder)}
        self._id = posixpath.basename(folder)
        if "/archive/" in folder:
            self._id = archived_id(self._id)
        self._recorded = RecordedChange(reader, folder, self.problems)
        self._deltas = list(_delta_files(reader, f"{folder}/specs"))

    def _file(self, name: str) -> str:
        return f"{self._folder}/{self._names.get(name, name)}"

    def _content(self, file: str) -> bytes:
        try:
            content = self._reader.content(file) or b""
            # Parsing raises if the content is not text.
            Markdown(content)
        except UnreadableFileError as error:
            # A delta's own fault fails the `specs` gate alone.
            if file not in self._deltas:
                Document(file, self.problems).error(None, f"cannot be read: {error}")
            return b""
        return content

    def _settings(self) -> tuple[Document, MissionEntry | None]:
        if SETTINGS_FILE not in self._names:
            return Document(self._file("proposal.md"), self.problems), MissionEntry()
        document = Document(self._file(SETTINGS_FILE), self.problems)
        loaded = document.load(self._reader, MissionFile)
        return document, loaded.mission if loaded else None

    def compile(self) -> Definitions:
        document, entry = self._settings()
        if entry is None:
            return Definitions(problems=tuple(self.problems))
        recorded = self._recorded
        tasks_file = self._file("tasks.md")
        files = [
            self._file("proposal.md"),
            *self._deltas,
            self._file("design.md"),
            tasks_file,
            self._file("execution-contract.md"),
        ]
        contents = {file: self._content(file) for file in files}
        *before_tasks, tasks_text, contract = contents.values()
        proposal = before_tasks[0]
        approval = recorded.approval(before_tasks, tasks_text, contract or None)
        is_planned = not recorded.is_direct or bool(proposal and tasks_text)

        title, why = _title_and_purpose(Markdown(proposal))
        goal = entry.goal or why or recorded.scope or self._id
        updates = {"id": self._id, "title": entry.title or title or one_line(goal, _MAX_TITLE_LENGTH), "goal": goal}
        draft, extras = draft_mission(document, entry.model_copy(update=updates), self._reader, reviewed=is_planned)
        tasks, tasks_gate = read_tasks(self._reader, self._id, tasks_file)
        gates = []
        if is_planned or tasks:
            gates.append(tasks_gate)
        if self._deltas:
            gates.append(self._specs_gate())
        terms = {
            posixpath.relpath(file, self._folder): Markdown(content).meaning() for file, content in contents.items()
        }
        missing = []
        if is_planned and not proposal.strip():
            missing.append("proposal.md")
        if is_planned and not tasks:
            missing.append("tasks.md")
        outcome = recorded.outcome(approval)
        if missing and not outcome:
            message = "a planned change needs this, with its text or tasks"
            Document(self._file(missing[0]), self.problems).warn(None, message)
        open_tasks = [task for task in tasks if not task.done]
        if open_tasks and outcome.startswith(("verified", "closed")):
            Document(tasks_file, self.problems).warn(open_tasks[0].line, "the change was closed with this task open")

        notes = draft.notes._replace(
            folder=self._folder,
            overview_file="proposal.md",
            tasks_file=tasks_file,
            is_direct=not is_planned,
            missing_documents=missing,
            external_outcome=outcome,
            external_checkpoints=recorded.checkpoints(tasks_text.splitlines()),
        )
        draft = draft._replace(
            needs_approval=draft.needs_approval or is_planned, tasks=tasks, gates=(*gates, *draft.gates), notes=notes
        )
        review, review_notes = recorded.review(bool(approval and approval.passed))
        mission = assemble(draft, self.problems, Extras(extras.terms | terms, extras.review))
        review_id = review_gate(draft).id
        gates = []
        for gate in mission.gates:
            if gate == mission.plan_gate:
                gate = gate._replace(external=approval)
            elif gate.id == review_id:
                gate = gate._replace(external=review, notes=review_notes)
            gates.append(gate)
        return Definitions((mission._replace(gates=tuple(gates)),), (), tuple(self.problems))

    def _specs_gate(self) -> Gate:
        states = [try_delta(self._reader, file, self._folder)[0] for file in self._deltas]
        gate = make_gate(self._id, "specs", "specs", {}, (self._deltas[0], None), title="The delta specs are published")
        return gate._replace(notes=GateNotes(deltas=states))


def compile_source(reader: Reader, folder: str) -> Definitions:
    return _ChangeCompiler(reader, folder).compile()
