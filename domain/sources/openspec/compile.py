"""A folder under `changes/` or `openspec/changes/`, as spec-superflow and OpenSpec keep them."""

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
from gatedeck.domain.sources.openspec.results import Recorded
from gatedeck.domain.text import one_line

_DEEPEST_CAPABILITY = 8


def _delta_files(reader: Reader, folder: str, depth: int = 0) -> Iterator[str]:
    for name in reader.names(folder) if depth < _DEEPEST_CAPABILITY else ():
        if name.lower().endswith(".md"):
            yield from (
                [f"{folder}/{name}"] if name.lower() == "spec.md" or (not depth and name.lower() != "readme.md") else ()
            )
        elif not name.startswith("."):
            yield from _delta_files(reader, f"{folder}/{name}", depth + 1)


def try_delta(reader: Reader, file: str, folder: str) -> tuple[DeltaState, bytes]:
    """The delta's state, and its baseline as it would be after a sync."""
    capability = posixpath.dirname(file.removeprefix(f"{folder}/specs/"))
    baseline = f"{folder.partition('changes/')[0]}specs/{capability}/spec.md"
    try:
        if not capability or ("/" in capability and not folder.startswith("openspec/")):
            raise UnreadableFileError("a delta belongs at specs/<capability>/spec.md")
        page, before = Markdown(reader.content(file) or b""), reader.content(baseline)
        delta = Delta(file, page)
        after = publish(delta, before, capability)
    except UnreadableFileError as error:
        return DeltaState(file, baseline, "", "", False, {}, {}, [Fault(file, None, str(error), BROKEN, "")]), b""
    counts = {name: len(getattr(delta, name)) for name in ("added", "modified", "removed", "renamed")}
    digests = digest(page.meaning())[:16], digest(Markdown(before or b"").meaning())[:16]
    return DeltaState(file, baseline, *digests, after == before, counts, delta.replaces, delta.faults), after


def _purpose(proposal: Markdown) -> tuple[str, str]:
    """Its title, and what it says under Why."""
    parts = sections(proposal)
    title = next((part.heading.text for part in parts[1:2] if part.heading.level == 1), "")
    why = next((part for part in parts if re.search(r"(?i)\bwhy\b", part.heading.text)), None)
    lines = proposal.lines[why.heading.row + 1 : why.end] if why else proposal.lines[bool(title) :]
    return title, Markdown("".join(lines).encode(errors="replace")).meaning()


class _Change:
    def __init__(self, reader: Reader, folder: str) -> None:
        self._reader, self._folder = reader, folder
        self.problems: list[Problem] = []
        self._names = {name.lower(): name for name in reader.names(folder)}
        self._id = archived_id(posixpath.basename(folder)) if "/archive/" in folder else posixpath.basename(folder)
        self._recorded = Recorded(reader, folder, self.problems)
        self._deltas = list(_delta_files(reader, f"{folder}/specs"))

    def _file(self, name: str) -> str:
        return f"{self._folder}/{self._names.get(name, name)}"

    def _content(self, file: str) -> bytes:
        try:
            Markdown(content := self._reader.content(file) or b"")
        except UnreadableFileError as error:
            # A delta's own fault fails the `specs` gate alone.
            if file not in self._deltas:
                Document(file, self.problems).error(None, f"cannot be read: {error}")
            return b""
        return content

    def _settings(self) -> tuple[Document, MissionEntry | None]:
        document = Document(self._file(SETTINGS_FILE if SETTINGS_FILE in self._names else "proposal.md"), self.problems)
        if SETTINGS_FILE not in self._names:
            return document, MissionEntry()
        loaded = document.load(self._reader, MissionFile)
        return document, loaded.mission if loaded else None

    def compile(self) -> Definitions:
        document, entry = self._settings()
        if entry is None:
            return Definitions(problems=tuple(self.problems))
        recorded, tasks_file = self._recorded, self._file("tasks.md")
        files = [
            self._file("proposal.md"),
            *self._deltas,
            self._file("design.md"),
            tasks_file,
            self._file("execution-contract.md"),
        ]
        contents = {file: self._content(file) for file in files}
        *before_tasks, tasks_text, contract = contents.values()
        approval = recorded.approval(before_tasks, tasks_text, contract or None)
        is_planned = not recorded.is_direct or bool(before_tasks[0] and tasks_text)

        title, why = _purpose(Markdown(before_tasks[0]))
        goal = entry.goal or why or recorded.scope or self._id
        updates = {"id": self._id, "title": entry.title or title or one_line(goal, 60), "goal": goal}
        draft, extras = draft_mission(document, entry.model_copy(update=updates), self._reader, reviewed=is_planned)
        tasks, tasks_gate = read_tasks(self._reader, self._id, tasks_file)
        gates = ([tasks_gate] if is_planned or tasks else []) + self._specs_gate()
        terms = {
            posixpath.relpath(file, self._folder): Markdown(content).meaning() for file, content in contents.items()
        }
        lacks = [
            name
            for name, found in (("proposal.md", before_tasks[0].strip()), ("tasks.md", tasks))
            if is_planned and not found
        ]
        ending = recorded.ending(approval)
        if lacks and not ending:
            Document(self._file(lacks[0]), self.problems).warn(
                None, "a planned change needs this, with its text or tasks"
            )
        if ending.startswith(("verified", "closed")) and (still_open := [task for task in tasks if not task.done]):
            Document(tasks_file, self.problems).warn(still_open[0].line, "the change was closed with this task open")

        notes = draft.notes._replace(
            folder=self._folder,
            overview_file="proposal.md",
            tasks_file=tasks_file,
            is_direct=not is_planned,
            missing_documents=lacks,
            external_outcome=ending,
            external_checkpoints=recorded.checkpoints(tasks_text.splitlines()),
        )
        draft = draft._replace(
            needs_approval=draft.needs_approval or is_planned, tasks=tasks, gates=(*gates, *draft.gates), notes=notes
        )
        review, review_notes = recorded.review(bool(approval and approval.passed))
        mission = assemble(draft, self.problems, Extras(extras.terms | terms, extras.review))
        review_id, gates = review_gate(draft).id, []
        for gate in mission.gates:
            if gate == mission.plan_gate:
                gate = gate._replace(external=approval)
            elif gate.id == review_id:
                gate = gate._replace(external=review, notes=review_notes)
            gates.append(gate)
        return Definitions((mission._replace(gates=tuple(gates)),), (), tuple(self.problems))

    def _specs_gate(self) -> list[Gate]:
        states = [try_delta(self._reader, file, self._folder)[0] for file in self._deltas]
        gate = (
            make_gate(self._id, "specs", "specs", {}, (self._deltas[0], None), title="The delta specs are published")
            if states
            else None
        )
        return [gate._replace(notes=GateNotes(deltas=states))] if gate else []


def compile_source(reader: Reader, folder: str) -> Definitions:
    return _Change(reader, folder).compile()
