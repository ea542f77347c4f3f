"""Mission Spec's way of saying what done means, turned into gates. No command is inferred from prose."""

import posixpath
import re
from collections.abc import Mapping
from typing import Any

from gatedeck.domain.digest import digest
from gatedeck.domain.model.definitions import PROJECT, Criterion, ExternalResult, Gate, GateNotes
from gatedeck.domain.model.patterns import literal_glob
from gatedeck.domain.sources.common.build import IMPLIED, make_gate, sh_command
from gatedeck.domain.sources.common.reader import Reader
from gatedeck.domain.sources.common.schema import Document, near_miss
from gatedeck.domain.sources.mission_spec.schema import Eval, MissionEntry, Ref
from gatedeck.domain.sources.mission_spec.suggestions import suggested_command
from gatedeck.domain.text import is_name, slug

_VERDICTS = ".mission/evals"
_LONGEST_NAME = 36
_EXISTENCE = re.compile(r"`?([^\s`*?]+)`?(?: (?:file|파일))? (?:exists?|존재)\.?", re.IGNORECASE)


def file_gate(
    document: Document, line: int | None, owner: str, name: str, path: str, text: str = "", title: str = ""
) -> Gate:
    inside = posixpath.normpath(path.strip().lstrip("/"))
    if inside == "." or inside.split("/")[0] in ("..", "~") or "\0" in inside:
        document.error(line, f"'{path}' is not a path inside the workspace", "give it relative to the workspace")
        inside = "?"
    spec = {"file": inside} | ({"contains": text} if text else {})
    return make_gate(owner, name, "file", spec, (document.file, line), title=title, paths=(literal_glob(inside),))


def _named_path(criterion: str) -> str | None:
    """The path in "X exists", unless X reads as a word ("Documentation exists") or lies elsewhere."""
    found = _EXISTENCE.fullmatch(criterion.strip())
    if not found or found[1].startswith(("~", "..")):
        return None
    is_word = found[1].isalpha() and found[1].istitle() and not found[1].endswith("file")
    return None if is_word and found[0].count(" ") == 1 and "`" not in found[0] else found[1]


class CriteriaCompiler:
    """Adds to `gates`, which starts with the mission's own, by their names within the mission."""

    def __init__(self, document: Document, reader: Reader, mission_id: str, gates: Mapping[str, Gate]) -> None:
        self._document, self._reader, self._id = document, reader, mission_id
        self.gates = dict(gates)
        self._evals: dict[str, str] = {}

    def compile(self, entry: MissionEntry) -> tuple[Criterion, ...]:
        for check in entry.evals:
            self._add_eval(check)
        refs = self._refs(entry)
        criteria = []
        for index, item in enumerate(entry.done_when):
            line = entry.line("done_when", index)
            if item.gate and index in refs:
                self._document.error(line, "this criterion has both a `gate` and a ref", "keep one")
            gate_id = self._linked(item.gate, line) if item.gate else self._resolve(item.text, refs.get(index), line)
            criteria.append(Criterion(item.text, gate_id))
        self._add_approvals(entry)
        self._add_artifacts(entry)
        return tuple(criteria)

    def _free_name(self, text: str) -> str:
        """From the text alone, so that inserting a criterion renames no other."""
        name = slug(re.sub(r"[./_]", " ", text))
        if len(name) <= _LONGEST_NAME and is_name(name) and name not in (*self.gates, *IMPLIED):
            return name
        short = name[: _LONGEST_NAME - 5].rpartition("-")[0] or name[: _LONGEST_NAME - 5] or "criterion"
        while (name := f"{short}-{digest(text)[:4]}") in self.gates:
            text += "+"
        return name

    def _add(self, gate: Gate) -> str:
        self.gates[gate.name] = gate
        return gate.id

    def _add_judgment(
        self, name: str, judge: str, ask: str, line: int | None, external: ExternalResult | None = None
    ) -> str:
        spec = {"judge": judge, "ask": " ".join(ask.split())}
        return self._add(make_gate(self._id, name, "judgment", spec, (self._document.file, line), external=external))

    def _add_command(self, name: str, command: str, title: str, line: int | None) -> str:
        spec = sh_command(self._document, line, command)
        return self._add(make_gate(self._id, name, "command", spec, (self._document.file, line), title=title))

    def _add_eval(self, item: Eval) -> None:
        usable = is_name(item.name) and item.name not in (*self.gates, *IMPLIED)
        name = item.name if usable else self._free_name(item.name)
        if item.name in self._evals or item.name in self.gates:
            self._document.warn(item.line(), f"the name '{item.name}' is used twice; this one is {name}", "rename it")
        if item.type == "automated":
            gate_id = self._add_command(name, item.command, item.description, item.line("command"))
        else:
            ask = " ".join(filter(None, (item.description, item.pass_criteria))) or item.name
            judge = "human" if item.type == "manual" else "agent"
            gate_id = self._add_judgment(name, judge, ask, item.line(), self._verdict(item.name))
        self._evals.setdefault(item.name, gate_id)

    def _verdict(self, name: str) -> ExternalResult | None:
        file = f"{_VERDICTS}/{name}.result.yaml"
        if "/" in name or "\0" in name or not self._reader.has(file):
            return None
        data: Mapping[str, Any] = Document(file, []).read(self._reader) or {}
        passed = str(data.get("passed")).lower()
        if passed not in ("true", "false"):
            Document(file, self._document.problems).warn(
                1, "this verdict is ignored", "it needs `passed: true` or `false`"
            )
            return None
        reason, time = (str(data.get(key) or "") for key in ("reason", "evaluated_at"))
        return ExternalResult("Mission Spec", passed == "true", file, reason, time)

    def _refs(self, entry: MissionEntry) -> dict[int, Ref]:
        refs: dict[int, Ref] = {}
        for ref in entry.done_when_refs:
            if ref.index >= len(entry.done_when):
                self._document.error(ref.line(), f"there is no criterion {ref.index}", "`index` counts from 0")
            elif refs.setdefault(ref.index, ref) is not ref:
                self._document.error(ref.line(), f"criterion {ref.index} has two refs", "keep one")
        for ref in refs.values():
            if (other := _likelier_criterion(ref, entry, refs)) is not None:
                message = f"this ref looks meant for criterion {other}, not {ref.index}"
                self._document.warn(ref.line(), message, "refs go by position, so correct its `index`")
        return refs

    def _linked(self, name: str, line: int | None) -> str:
        if name in self._evals:
            return self._evals[name]
        if name.startswith(f"{PROJECT}/") and name not in self.gates and self._id != PROJECT:
            return name
        name = name.removeprefix(f"{self._id}/")
        if name in self.gates or name.rpartition("/")[2] in ("plan", "scope"):
            return f"{self._id}/{name}"
        tails = [gate.id for known, gate in self.gates.items() if known.endswith(f"/{name}")]
        if len(tails) == 1:
            return tails[0]
        meant = near_miss(name, self.gates)
        remedy = f"did you mean '{meant}'?" if meant else "define it, or name one that exists"
        self._document.error(line, f"no one gate or eval is called '{name}'", remedy)
        return f"{self._id}/{name}"

    def _resolve(self, text: str, ref: Ref | None, line: int | None) -> str:
        if ref and ref.kind == "eval-ref":
            return self._linked(ref.value, ref.line("value"))
        if not ref and (text in self._evals or text in self.gates):
            return self._linked(text, line)
        name = self._free_name(text)
        if ref and ref.kind == "command":
            return self._add_command(name, ref.value, text, ref.line("value"))
        if ref:
            path, _, wanted = ref.value.partition("::") if ref.kind == "file-contains" else (ref.value, "", "")
            if ref.kind == "file-contains" and not wanted:
                self._document.error(ref.line("value"), "there is no text to look for", "write `path::text`")
            return self._add(file_gate(self._document, ref.line("value"), self._id, name, path, wanted, text))
        if named := _named_path(text):
            return self._add(file_gate(self._document, line, self._id, name, named, title=text))
        self._add_judgment(name, "human", text, line)
        return self._add(self.gates[name]._replace(notes=GateNotes(suggested_command=suggested_command(text))))

    def _add_approvals(self, entry: MissionEntry) -> None:
        for index, approval in enumerate(entry.approvals):
            line = entry.line("approvals", index)
            if approval.approver != "human" and near_miss(approval.approver, ["human"]):
                self._document.error(line, f"unknown approver '{approval.approver}'", "did you mean 'human'?")
            elif approval.approver not in ("human", "ai", "agent", "codex", "ci"):
                self._document.warn(
                    line, f"an agent can answer for '{approval.approver}'", "write `human` for a person"
                )
            if not asks_for_plan(approval.gate):
                judge = "human" if approval.approver == "human" else "agent"
                ask = ": ".join(filter(None, (approval.gate, approval.description)))
                self._add_judgment(self._free_name(approval.gate), judge, ask, line)

    def _add_artifacts(self, entry: MissionEntry) -> None:
        for index, artifact in enumerate(entry.artifacts):
            line, path = entry.line("artifacts", index), _named_path(f"{artifact} exists")
            if path is None:
                self._add_judgment(self._free_name(artifact), "agent", f"This was delivered: {artifact}", line)
            elif not any(gate.spec.get("file") == posixpath.normpath(path) for gate in self.gates.values()):
                name = self._free_name(f"{path} exists")
                self._add(file_gate(self._document, line, self._id, name, path, title=f"{path} exists"))


def asks_for_plan(gate: str) -> bool:
    return gate.strip().lower() == "plan"


def _likelier_criterion(ref: Ref, entry: MissionEntry, refs: Mapping[int, Ref]) -> int | None:
    """A criterion without a ref that shares a word with this ref, when the ref's own shares none."""

    def words(text: str) -> set[str]:
        return set(re.findall(r"[^\W_]{4,}", text.lower()))

    sought = words(ref.value)
    if sought & words(entry.done_when[ref.index].text):
        return None
    return next((i for i, item in enumerate(entry.done_when) if i not in refs and sought & words(item.text)), None)
