"""Compiles MissionForge's missions under `.missionforge/missions/`, in its flat and its nested layout."""

import re
from collections.abc import Sequence
from typing import Any, Self

from gatedeck.domain.model.definitions import Definitions, Gate, GateNotes, Globs, Mission, Problem, SubMission
from gatedeck.domain.sources.common.build import BUILT_IN_METRICS, IMPLIED, assemble, check_name, make_gate, sh_command
from gatedeck.domain.sources.common.globs import read_globs
from gatedeck.domain.sources.common.reader import Reader
from gatedeck.domain.sources.common.schema import Bounds, Document, Schema, Text, Texts
from gatedeck.domain.sources.missionforge.results import Verdict, read_baseline, read_verdict
from pydantic import model_validator

_SUB_ID = r"[A-Z]{2,4}-\d{3}[A-Z]?-[A-Z]+"


class _Metric(Bounds):
    other_words = {"minimum": "min", "maximum": "max"}

    description: str = ""
    # This key is gatedeck's addition, and MissionForge ignores it.
    measure: str = ""

    @model_validator(mode="after")
    def _has_limits(self) -> Self:
        self.check_limits()
        return self


class _Common(Schema):
    id: Text
    title: str = ""
    goal: Text
    test_command: str = ""
    forbidden_paths: Texts = []
    owner: Any = None
    priority: Any = None
    estimated_hours: Any = None


class _Parent(_Common):
    other_words = {"metrics": "aggregate_metrics"}
    misplaced = ("gates", "approvals", "protected_paths")

    allowed_paths: Texts | None = None
    shared_paths: Texts = []
    aggregate_metrics: dict[str, _Metric] = {}
    sub_missions: Texts = []
    decomposition_rationale: str = ""


class _Child(_Common):
    other_words = {"needs": "depends_on", "dependencies": "depends_on", "test": "test_command"}
    misplaced = ("gates",)

    parent: Text
    depends_on: Texts = []
    allowed_paths: Texts = []
    metrics: dict[str, _Metric] = {}
    tasks: Any = None


def _globs(document: Document, entry: Schema, key: str) -> Globs:
    return read_globs(document, entry, key, like_git=False)


def _first_sentence(text: str) -> str:
    return re.split(r"(?<=\.)\s", " ".join(text.split()))[0]


def _test_gate(document: Document, entry: _Common, command: str, verdict: Verdict) -> list[Gate]:
    if not command:
        return []
    line = entry.line("test_command")
    spec = sh_command(document, line, command)
    return [make_gate(entry.id, "test", "command", spec, (document.file, line), external=verdict.test)]


def _metric_spec(name: str, metric: _Metric, subs: Sequence[SubMission] = ()) -> dict[str, Any]:
    """Gives the spec of a metric's gate.

    MissionForge's own verdicts rest on the target, so the target is enforced wherever its direction is known.
    """
    spec: dict[str, Any] = metric.limits() | {"enforce_target": True}
    base_name = name.removeprefix("total_")
    measure = metric.measure.strip()
    if measure and measure not in BUILT_IN_METRICS:
        return {"run": measure} | spec
    if measure or base_name in BUILT_IN_METRICS:
        # A target for a size is an estimate: only `max` fails work that comes out larger.
        return {"builtin": measure or base_name} | metric.limits()
    # A sub-mission's gate called `test` is its test command, and all its others are metrics.
    names = {name, base_name} - {"test"}
    parts = []
    for sub in subs:
        parts += [gate.id for gate in sub.gates if gate.name in names]
    if not parts:
        return spec
    combine = "sum" if name.startswith("total_") else "either"
    return {"combine": combine, "of": parts} | spec


def _metric_gates(
    document: Document, entry: _Common, key: str, verdict: Verdict, subs: Sequence[SubMission] = ()
) -> list[Gate]:
    gates = []
    for name, metric in getattr(entry, key).items():
        line = entry.line(key, name)
        gate_name = re.sub(r"[\s/]+", "_", name)
        if name in ("test", *IMPLIED):
            gate_name += "-metric"
        check_name(document, line, "a metric's name", gate_name)
        spec = _metric_spec(name, metric, subs)
        place = (document.file, line)
        external = verdict.metrics.get(name)
        gate = make_gate(entry.id, gate_name, "metric", spec, place, title=metric.description, external=external)
        gates.append(gate._replace(notes=GateNotes(initial_value=verdict.baseline.get(name))))
    return gates


class _MissionCompiler:
    def __init__(self, reader: Reader, folder: str) -> None:
        self._reader = reader
        self._folder = folder
        self._subs_folder = f"{folder}/sub-missions"
        self.problems: list[Problem] = []

    def _document(self, file: str) -> Document:
        return Document(file, self.problems)

    def _load_parent(self, document: Document) -> _Parent | None:
        parent = document.load(self._reader, _Parent)
        name = self._folder.rpartition("/")[2]
        if parent and parent.id != name:
            document.error(parent.line("id"), f"the id {parent.id} differs from its folder, {name}", "make them agree")
        return parent

    def compile(self) -> Mission | None:
        document = self._document(f"{self._folder}/mission.yaml")
        parent = self._load_parent(document)
        if parent is None:
            return None
        check_name(document, parent.line("id"), "a mission's id", parent.id)
        forbidden = _globs(document, parent, "forbidden_paths")
        files = self._definition_files()
        subs = []
        for name, file in files.items():
            if sub := self._sub_mission(name, file, parent, forbidden):
                subs.append(sub)
        for index, listed in enumerate(parent.sub_missions):
            if listed not in files:
                remedy = f"add sub-missions/{listed}.yaml, or take it off the list"
                document.error(parent.line("sub_missions", index), f"{listed} has no definition", remedy)

        command = parent.test_command.strip()
        verdict = read_verdict(
            self._document(f"{self._folder}/validation.json"), self._reader, parent.id, command, forbidden
        )
        gates = _test_gate(document, parent, command, verdict)
        gates += _metric_gates(document, parent, "aggregate_metrics", verdict, subs)
        fence = None
        if parent.allowed_paths is not None:
            fence = _globs(document, parent, "allowed_paths")
        draft = Mission(
            id=parent.id,
            title=parent.title or _first_sentence(parent.goal),
            goal=parent.goal,
            file=document.file,
            line=parent.line("id"),
            fence=fence,
            forbidden_paths=forbidden,
            shared_paths=_globs(document, parent, "shared_paths"),
            gates=tuple(gates),
            sub_missions=tuple(subs),
            external=verdict.overall,
        )
        return assemble(draft, self.problems)

    def _definition_files(self) -> dict[str, str]:
        files: dict[str, str] = {}
        for name in self._reader.names(self._subs_folder):
            path = f"{self._subs_folder}/{name}"
            if name.startswith("."):
                continue
            if name.endswith(".yml"):
                self._document(path).error(None, "MissionForge passes over `.yml` files", "rename it to `.yaml`")
                continue
            if not name.endswith(".yaml"):
                path = f"{path}/sub-mission.yaml"
                if not self._reader.has(path):
                    continue
            first = files.setdefault(name.removesuffix(".yaml"), path)
            if first != path:
                self._document(path).error(None, f"{first} defines the same sub-mission", "keep one")
        # Shorter ids come first, so that Z is before AA.
        return dict(sorted(files.items(), key=lambda item: (len(item[0]), item[0])))

    def _sub_mission(self, name: str, file: str, parent: _Parent, forbidden: Globs) -> SubMission | None:
        document = self._document(file)
        child = document.load(self._reader, _Child)
        if child is None:
            return None
        if child.id != name:
            document.error(child.line("id"), f"the id {child.id} differs from its file, {name}", "make them agree")
            return None
        if child.parent != parent.id or not child.id.startswith(f"{parent.id}-"):
            remedy = f"use `parent: {parent.id}` and an id such as {parent.id}-A"
            document.error(child.line("parent"), f"{child.id} does not belong to {parent.id}", remedy)
        elif not re.fullmatch(_SUB_ID, child.id):
            document.warn(
                child.line("id"), f"MissionForge itself would refuse the id {child.id}", "its form is AB-001-A"
            )
        check_name(document, child.line("id"), "a sub-mission's id", child.id)

        command = child.test_command.strip() or parent.test_command.strip()
        evidence = f"{self._subs_folder}/{name}"
        verdict = Verdict()
        for verdict_file in (f"{evidence}/validation.json", f"{evidence}.validation.json"):
            if not verdict.overall:
                verdict = read_verdict(self._document(verdict_file), self._reader, name, command, forbidden)
        baseline = read_baseline(self._document(f"{evidence}/baseline.json"), self._reader, name)
        verdict = verdict._replace(baseline=baseline)
        return SubMission(
            id=child.id,
            title=child.title or child.id,
            goal=child.goal,
            file=file,
            line=child.line("id"),
            depends_on=list(dict.fromkeys(child.depends_on)),
            fence=_globs(document, child, "allowed_paths"),
            forbidden_paths=_globs(document, child, "forbidden_paths"),
            gates=(*_test_gate(document, child, command, verdict), *_metric_gates(document, child, "metrics", verdict)),
            external=verdict.overall,
        )


def compile_source(reader: Reader, path: str) -> Definitions:
    compiler = _MissionCompiler(reader, path)
    mission = compiler.compile()
    missions = (mission,) if mission else ()
    return Definitions(missions, (), tuple(compiler.problems))
