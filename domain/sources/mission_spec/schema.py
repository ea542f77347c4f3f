"""The shape of `mission.yaml`: Mission Spec's keys, and gatedeck's own."""

import re
from typing import Annotated, Any, Literal, Self

from gatedeck.domain.sources.common.schema import AnyCase, Bounds, FormatVersion, Schema, Text, Texts
from gatedeck.domain.sources.common.yaml_read import Map
from pydantic import BeforeValidator, Field, model_validator

ASSET_KINDS = ("image", "video", "log", "json", "report", "file")
_KEYS_OF_KIND = {
    "run": ("dir", "timeout", "needs", "alone", "paths", "exclude_paths"),
    "file": ("contains",),
    "judge": ("ask", "assets", "paths", "exclude_paths"),
    "measure": ("min", "max", "target", "better", "dir", "timeout", "needs", "alone", "paths", "exclude_paths"),
    "uses": ("settings", "paths", "exclude_paths"),
    "sum": ("min", "max", "target", "better"),
}
_GATE_KEYS = {*_KEYS_OF_KIND, *(key for keys in _KEYS_OF_KIND.values() for key in keys)}
_MISSION_KEYS = {
    *("gates", "sub_missions", "done_when", "done_when_refs", "evals", "approvals", "artifacts", "depends_on"),
    *("allowed_paths", "forbidden_paths", "protected_paths", "shared_paths", "review", "reviewers", "quorum"),
}
_FENCE_WORDS = {"fence": "allowed_paths", "checks": "gates", "test_command": "gates", "metrics": "gates"}


class GateEntry(Bounds):
    other_words = {
        "command": "run",
        "cmd": "run",
        "script": "run",
        "cwd": "dir",
        "directory": "dir",
        "folder": "dir",
        "workdir": "dir",
        "working-directory": "dir",
        "depends_on": "needs",
        "minimum": "min",
        "maximum": "max",
        "include": "paths",
        "approver": "judge",
        "question": "ask",
    }
    misplaced = _MISSION_KEYS - {"depends_on"}
    keeps_empty = _GATE_KEYS

    title: str = ""
    description: str = ""
    run: Text = ""
    dir: Text = ""
    file: Text = ""
    contains: Text = ""
    judge: Annotated[Literal["human", "agent"], AnyCase] = "human"
    ask: Text = ""
    assets: Texts = []
    measure: Text = ""
    sum: Text = ""
    uses: Text = ""
    settings: Any = Field(default=None, alias="with")
    better: Annotated[Literal["higher", "lower"], AnyCase] = "higher"
    timeout: float = Field(default=0, gt=0)
    needs: Texts = []
    alone: bool = False
    paths: Texts = []
    exclude_paths: Texts = []

    @property
    def kind_key(self) -> str:
        return next((key for key in _KEYS_OF_KIND if key in self.model_fields_set), "judge")

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        given = self.model_fields_set & _GATE_KEYS
        if not given & {*_KEYS_OF_KIND, "ask"}:
            raise ValueError("needs one of `run`, `file`, `judge`, `measure`, `sum` and `uses`")
        if strangers := sorted(given - {self.kind_key, *_KEYS_OF_KIND[self.kind_key]}):
            raise ValueError(f"has `{strangers[0]}`, which does not go with `{self.kind_key}`")
        if any(getattr(self, key) is None for key in given - {"settings"}):
            raise ValueError("has a limit without a value")
        if self.kind_key in ("measure", "sum"):
            self.check_limits()
        if unknown := [kind for kind in self.assets if kind.lower() not in ASSET_KINDS]:
            raise ValueError(f"asks for the asset '{unknown[0]}'; use {', '.join(ASSET_KINDS)}")
        return self


def _short_for(key: str, model: type[Schema]) -> BeforeValidator:
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value, model | str)


Gates = dict[str, Annotated[GateEntry, _short_for("run", GateEntry)]]
# An empty fence permits nothing. Reading it as no fence would permit everything.
Fence = Annotated[Texts | None, BeforeValidator(lambda value: value or [])]


class CriterionEntry(Schema):
    keeps_empty = ("gate",)

    text: Text
    gate: Text = ""


def _plain_or_linked(value: Any) -> Any:
    if isinstance(value, Map) and not value.keys() & {"text", "gate"}:
        raise ValueError("is read as a map because it holds `: `; put it in quotes")
    return {"text": value} if isinstance(value, str) else value


class Approval(Schema):
    gate: Text
    approver: Annotated[Text, AnyCase] = "human"
    description: str = ""


class Eval(Schema):
    name: Text
    type: Annotated[Literal["automated", "manual", "llm-eval", "llm-judge"], AnyCase]
    command: str = ""
    pass_criteria: str = ""
    description: str = ""

    @model_validator(mode="after")
    def _has_its_command(self) -> Self:
        if self.type == "automated" and not self.command.strip():
            raise ValueError("is automated, so it needs a `command`")
        return self


class Ref(Schema):
    index: int = Field(ge=0)
    kind: Annotated[Literal["command", "file-exists", "file-contains", "eval-ref"], AnyCase]
    value: Text


class SubMissionEntry(Schema):
    other_words = _FENCE_WORDS | {
        "needs": "depends_on",
        "after": "depends_on",
        "dependencies": "depends_on",
        "paths": "allowed_paths",
    }
    misplaced = (_MISSION_KEYS | _GATE_KEYS) - {"needs", "paths"}
    keeps_empty = ("allowed_paths",)

    title: str = ""
    goal: str = ""
    description: str = ""
    depends_on: Texts = []
    allowed_paths: Fence = None
    forbidden_paths: Texts = []
    gates: Gates = {}


def _public_key(value: Any) -> str:
    line = f"{value.get('key')} {value.get('name') or ''}" if isinstance(value, dict) else str(value)
    if not re.fullmatch(r"(ssh|ecdsa|sk)-[\w@.-]+ AAAA[A-Za-z0-9+/]+=*( .*)?", line := " ".join(line.split())):
        raise ValueError("is not an SSH public key; paste the line of its .pub file")
    return line


class ReviewEntry(Schema):
    is_closed = True

    per: Annotated[Literal["mission", "sub-mission"], AnyCase] = "mission"
    by: Annotated[Literal["anyone", "another", "human"], AnyCase] = "anyone"


def _review_in_a_word(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    word = value.lower()
    return {} if word in ("true", "final") else {"per": word} if word in ("mission", "sub-mission") else {"by": word}


ReviewSetting = Annotated[ReviewEntry | None, BeforeValidator(_review_in_a_word, ReviewEntry | str | bool)]
ReviewerKeys = list[Annotated[str, BeforeValidator(_public_key, str | dict[str, str])]]


class MissionEntry(Schema):
    other_words = _FENCE_WORDS | {"criteria": "done_when", "subs": "sub_missions"}
    misplaced = {*_KEYS_OF_KIND, "depends_on", "paths", "exclude_paths"}
    keeps_empty = ("allowed_paths",)

    id: str = ""
    title: str = ""
    goal: str = ""
    version: str = ""
    done_when: Annotated[
        list[Annotated[CriterionEntry, BeforeValidator(_plain_or_linked, CriterionEntry | str)]],
        BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
    ] = []
    done_when_refs: list[Ref] = []
    evals: list[Eval] = []
    approvals: list[Annotated[Approval, _short_for("gate", Approval)]] = []
    artifacts: Texts = []
    constraints: list[Any] | str = []
    allowed_paths: Fence = None
    forbidden_paths: Texts = []
    protected_paths: Texts = []
    shared_paths: Texts = []
    relay_decisions: bool = False
    tasks: str = ""
    review: ReviewSetting = None
    reviewers: ReviewerKeys = []
    quorum: int = Field(default=1, ge=1)
    gates: Gates = {}
    sub_missions: dict[
        str, Annotated[SubMissionEntry, BeforeValidator(lambda value: value or Map(), SubMissionEntry | None)]
    ] = {}
    # These decide nothing, so any shape will do.
    author: Any = None
    created: Any = None
    skills_needed: Any = None
    budget_hint: Any = None
    execution_hints: Any = None
    design_refs: Any = None
    lineage: Any = None


class MissionFile(Schema):
    misplaced = _MISSION_KEYS

    schema_version: FormatVersion = "1"
    mission: MissionEntry
