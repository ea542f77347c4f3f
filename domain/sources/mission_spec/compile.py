"""`mission.yaml` and `.mission/missions/*.yaml`."""

import posixpath
from typing import Any

from gatedeck.domain.model.definitions import (
    Definitions,
    Gate,
    GateNotes,
    Glob,
    Globs,
    Mission,
    MissionNotes,
    Owner,
    Problem,
    SubMission,
    Task,
)
from gatedeck.domain.model.patterns import literal_glob
from gatedeck.domain.model.reviewers import bare_key
from gatedeck.domain.sources.common.build import BUILT_IN_METRICS, Extras, Review, assemble, check_name, make_gate
from gatedeck.domain.sources.common.capabilities import Capability, resolve_capability
from gatedeck.domain.sources.common.globs import read_globs
from gatedeck.domain.sources.common.reader import Reader, UnreadableFileError
from gatedeck.domain.sources.common.schema import Document
from gatedeck.domain.sources.mission_spec.criteria import CriteriaCompiler, asks_for_plan, file_gate
from gatedeck.domain.sources.mission_spec.schema import (
    GateEntry,
    MissionEntry,
    MissionFile,
    ReviewEntry,
    SubMissionEntry,
)
from gatedeck.domain.text import is_name, slug


def compile_source(reader: Reader, path: str) -> Definitions:
    problems: list[Problem] = []
    document = Document(path, problems)
    loaded = document.load(reader, MissionFile)
    missions = []
    if loaded:
        draft, extras = draft_mission(document, loaded.mission, reader)
        if file := loaded.mission.tasks and posixpath.normpath(loaded.mission.tasks.lstrip("/")):
            tasks, gate = read_tasks(reader, draft.id, file)
            draft = draft._replace(tasks=tasks, gates=(gate, *draft.gates), notes=draft.notes._replace(tasks_file=file))
            extras.terms["tasks"] = "\n".join(task.text for task in tasks)
        mission = assemble(draft, problems, extras)
        missions.append(_free_to_tick(mission, literal_glob(file)) if file else mission)
    return Definitions(
        tuple(missions), (), tuple(sorted(problems, key=lambda problem: (problem.file, problem.line or 0)))
    )


def _free_to_tick(mission: Mission, task_list: Glob) -> Mission:
    """The task list is inside every fence, and in no scope whose `paths` do not name it."""

    def gates(owner: Owner) -> tuple[Gate, ...]:
        return tuple(g if g.paths else g._replace(exclude_paths=(*g.exclude_paths, task_list)) for g in owner.gates)

    subs = tuple(sub._replace(gates=gates(sub)) for sub in mission.sub_missions)
    return mission._replace(gates=gates(mission), sub_missions=subs, shared_paths=(*mission.shared_paths, task_list))


def draft_mission(
    document: Document, entry: MissionEntry, reader: Reader, *, reviewed: bool = False
) -> tuple[Mission, Extras]:
    """With `reviewed`, one final review is asked for unless the entry says otherwise."""
    if entry.quorum > max(1, len(set(map(bare_key, entry.reviewers)))):
        document.error(entry.line("quorum"), "the quorum is more than there are reviewers", "list more, or lower it")
    terms = {"reviewers": "\n".join(entry.reviewers), "quorum": str(entry.quorum) if entry.reviewers else ""}
    asked = entry.review or (ReviewEntry() if reviewed else None)
    return _MissionCompiler(document, entry).compile(reader), Extras(
        terms, Review(asked.per, asked.by) if asked else None
    )


def read_tasks(reader: Reader, mission_id: str, file: str) -> tuple[tuple[Task, ...], Gate]:
    from gatedeck.domain.sources.common.markdown import Markdown

    gate = make_gate(mission_id, "tasks", "tasks", {}, (file, None), title="Every task is done")
    try:
        page = Markdown(reader.content(file) or b"")
    except UnreadableFileError as error:
        return (), gate._replace(notes=GateNotes(read_error=f"{file} cannot be read: {error}"))
    if page.unclosed:
        cause = f"{file}:{page.unclosed}: a fence or comment is never closed, so tasks may be hidden"
        gate = gate._replace(notes=GateNotes(read_error=cause))
    return tuple(page.tasks()), gate


def _texts_by_key(value: Any) -> dict[str, str]:
    return (
        {key: text.strip() for key, text in value.items() if isinstance(text, str)} if isinstance(value, dict) else {}
    )


def _prose(value: Any) -> str:
    """Unquoted prose that holds `: ` is a map to YAML."""
    if isinstance(value, dict):
        return "; ".join(f"{key}: {_prose(inner)}" for key, inner in value.items())
    return ", ".join(map(_prose, value)) if isinstance(value, list) else str(value or "").strip()


class _MissionCompiler:
    def __init__(self, document: Document, entry: MissionEntry) -> None:
        self._document, self._entry = document, entry
        name = posixpath.splitext(posixpath.basename(document.file))[0]
        self._id = entry.id or (name if is_name(name) else slug(name))

    def compile(self, reader: Reader) -> Mission:
        document, entry = self._document, self._entry
        check_name(document, entry.line("id"), "a mission's id", self._id)
        for key in ("title", "goal"):
            if not getattr(entry, key).strip():
                document.warn(entry.line(), f"the mission has no {key}", f"add `{key}:`")
        subs = tuple(self._sub_mission(name, sub) for name, sub in entry.sub_missions.items())
        declared = [*self._gates(self._id, entry), *(gate for sub in subs for gate in sub.gates)]
        compiler = CriteriaCompiler(
            document, reader, self._id, {g.id.removeprefix(f"{self._id}/"): g for g in declared}
        )
        criteria = compiler.compile(entry)
        constraints = [entry.constraints] if isinstance(entry.constraints, str) else entry.constraints
        return Mission(
            id=self._id,
            title=entry.title.strip() or self._id,
            goal=entry.goal,
            file=document.file,
            line=entry.line(),
            version=entry.version,
            constraints=[_prose(constraint) for constraint in constraints],
            needs_approval=any(asks_for_plan(approval.gate) for approval in entry.approvals),
            relay_decisions=entry.relay_decisions,
            fence=self._fence(entry),
            forbidden_paths=read_globs(document, entry, "forbidden_paths"),
            protected_paths=read_globs(document, entry, "protected_paths"),
            shared_paths=read_globs(document, entry, "shared_paths"),
            notes=MissionNotes(
                design_refs=_texts_by_key(entry.design_refs),
                design_refs_line=entry.line("design_refs"),
                lineage=_texts_by_key(entry.lineage),
            ),
            criteria=criteria,
            gates=tuple(gate for gate in compiler.gates.values() if gate.owner == self._id),
            sub_missions=subs,
        )

    def _fence(self, entry: MissionEntry | SubMissionEntry) -> Globs | None:
        return None if entry.allowed_paths is None else read_globs(self._document, entry, "allowed_paths")

    def _qualified(self, name: str) -> str:
        return f"{self._id}/{name.removeprefix(self._id + '/')}"

    def _sub_mission(self, name: str, entry: SubMissionEntry) -> SubMission:
        line, sub_id = self._entry.line("sub_missions", name), f"{self._id}/{name}"
        check_name(self._document, line, "a sub-mission's id", name)
        return SubMission(
            id=sub_id,
            title=entry.title.strip() or name,
            goal=entry.goal or entry.description,
            file=self._document.file,
            line=line,
            depends_on=list(dict.fromkeys(map(self._qualified, entry.depends_on))),
            fence=self._fence(entry),
            forbidden_paths=read_globs(self._document, entry, "forbidden_paths"),
            gates=tuple(self._gates(sub_id, entry)),
        )

    def _gates(self, owner: str, holder: MissionEntry | SubMissionEntry) -> list[Gate]:
        document, gates = self._document, []
        for name, entry in holder.gates.items():
            line, title = holder.line("gates", name), entry.title or entry.description
            check_name(document, line, "a gate's name", name)
            if entry.file:
                gates.append(file_gate(document, line, owner, name, entry.file, entry.contains, title))
                continue
            if entry.uses:
                capability = resolve_capability(document, line, entry.uses, entry.settings)
            else:
                kind = {"run": "command", "judge": "judgment"}.get(entry.kind_key, "metric")
                capability = Capability(kind, self._spec(entry, name, owner, line))
            if capability is None:
                continue
            kind, spec, notes = capability
            if "needs" in spec:
                spec["needs"] = [
                    f"{owner}/{one}" if one in holder.gates else self._qualified(one) for one in spec["needs"]
                ]
            paths, excluded = (read_globs(document, entry, key) for key in ("paths", "exclude_paths"))
            place = (document.file, line)
            gate = make_gate(owner, name, kind, spec, place, title=title, paths=paths, exclude_paths=excluded)
            gates.append(gate._replace(notes=notes))
        # A sum is judged after the values that it adds up.
        return sorted(gates, key=lambda gate: "of" in gate.spec)

    def _spec(self, entry: GateEntry, name: str, owner: str, line: int | None) -> dict[str, Any]:
        if entry.kind_key == "judge":
            assets = {"assets": [kind.lower() for kind in entry.assets]} if entry.assets else {}
            return {"judge": entry.judge, "ask": " ".join((entry.ask or entry.title or name).split())} | assets
        spec: dict[str, Any]
        if entry.sum:
            parts = [
                f"{self._id}/{sub_name}/{entry.sum}"
                for sub_name, sub in self._entry.sub_missions.items()
                if entry.sum in sub.gates and sub.gates[entry.sum].measure and owner == self._id
            ]
            if not parts:
                remedy = "`sum` belongs to the mission, and names a `measure` gate of its sub-missions"
                self._document.error(line, f"there is no metric '{entry.sum}' to add up", remedy)
            spec = {"combine": "sum", "of": parts}
        elif entry.measure.strip() in BUILT_IN_METRICS:
            spec = {"builtin": entry.measure.strip()}
        else:
            spec = {"run": (entry.run or entry.measure).strip()}
        spec |= entry.model_dump(include={"better", "timeout", "alone", "needs"}, exclude_unset=True) | entry.limits()
        if entry.dir:
            spec["dir"] = posixpath.normpath(entry.dir.strip().replace("\\", "/"))
            if spec["dir"].split("/")[0] in ("", "..", "~"):
                self._document.error(
                    line, f"'{entry.dir}' is not a folder inside the workspace", "give it relative to the workspace"
                )
        if list(entry.limits()) == ["target"] and not spec.keys() & {"better", "builtin"}:
            self._document.warn(
                line, "nothing says which side of the target is good", "add `better: higher` or `lower`"
            )
        return spec
