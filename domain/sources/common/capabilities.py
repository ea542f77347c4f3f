"""Defines what `uses:` can name without an extension: musts' built-in capabilities, `command`, and plugins."""

import shlex
from abc import abstractmethod
from typing import Annotated, Any, Literal, NamedTuple, Self

from gatedeck.domain import plugins
from gatedeck.domain.model.definitions import NO_NOTES, GateNotes
from gatedeck.domain.sources.common.schema import AnyCase, Document, Schema, Text, Texts, near_miss
from gatedeck.domain.sources.common.yaml_read import Map, typed
from pydantic import Field, model_validator

_BAZEL_EXIT_NO_TESTS = 4


class Capability(NamedTuple):
    kind: str
    spec: dict[str, Any]
    notes: GateNotes = NO_NOTES


class _Settings(Schema):
    """Describes a capability's `with`. As in musts, a key that the capability does not know is an error."""

    is_closed = True

    @abstractmethod
    def capability(self, uses: str) -> Capability: ...


def _command(*words: str, **options: Any) -> Capability:
    return Capability("command", {"run": shlex.join(words), "shell": "sh", **options})


class _Command(_Settings):
    keeps_empty = ("timeout",)

    run: str = ""
    command: str = ""
    timeout: float = Field(default=0, gt=0)
    needs: Texts = []
    alone: bool = False

    @model_validator(mode="after")
    def _has_one_command(self) -> Self:
        if bool(self.run.strip()) == bool(self.command.strip()):
            raise ValueError("needs `run`, with the command")
        return self

    def capability(self, uses: str) -> Capability:
        options = self.model_dump(include={"timeout", "needs", "alone"}, exclude_unset=True)
        return Capability("command", {"run": self.run.strip() or self.command.strip(), **options})


class _Change(_Settings):
    def capability(self, uses: str) -> Capability:
        return Capability("change", {"uses": uses})


class _Agent(_Settings):
    facts: Texts = Field(min_length=1)

    def capability(self, uses: str) -> Capability:
        return Capability("judgment", {"judge": "agent", "ask": "\n".join(fact.strip() for fact in self.facts)})


class _Cargo(_Settings):
    def capability(self, uses: str) -> Capability:
        options = {"fmt": "--check", "clippy": "--workspace --all-targets -- -D warnings", "test": "--workspace"}
        tool = uses.removeprefix("cargo/")
        return _command("cargo", tool, *options[tool].split())


class _BazelBuild(_Settings):
    target: Text

    def capability(self, uses: str) -> Capability:
        return _command("bazel", "build", self.target)


class _BazelTest(_Settings):
    targets: Texts = Field(min_length=1)

    def capability(self, uses: str) -> Capability:
        only_wildcards = all(target.endswith(("...", ":all", ":*", ":all-targets")) for target in self.targets)
        options = {}
        if only_wildcards:
            # A wildcard that matches no test is not a failure.
            options["also_passes"] = _BAZEL_EXIT_NO_TESTS
        return _command("bazel", "test", *sorted(set(self.targets)), "--test_output=errors", **options)


_MAV_ASSETS = {
    "screenshot": "image",
    "video": "video",
    "logs": "log",
    "mav-report": "report",
    "accessibility-tree": "json",
}


class _Mav(_Settings):
    expectations: Texts = []
    evidence: list[Annotated[Literal["screenshot", "video", "logs", "mav-report", "accessibility-tree"], AnyCase]] = []

    def capability(self, uses: str) -> Capability:
        ask = "\n".join(self.expectations) or "The app behaves as it should."
        return Capability(
            "judgment", {"judge": "agent", "ask": ask, "assets": [_MAV_ASSETS[kind] for kind in self.evidence]}
        )


class _Jev(_Settings):
    """Puts a `jev` check's question to the agent. No model is called."""

    is_closed = False

    ask: Text
    question: Any = None
    questions: str = ""
    expect: Annotated[Literal["yes", "no", "true", "false"], AnyCase] = "yes"
    mode: Any = None
    state: Any = None
    changed_since: Any = None
    context_lines: Any = None
    control: Any = None

    def capability(self, uses: str) -> Capability:
        subject = self.question
        if isinstance(subject, dict):
            subject = subject.get("instructions")
        if not subject:
            subject = self.ask
            if self.questions:
                subject = f"{self.ask}, in {self.questions}"
        answer = "true" if self.expect in ("yes", "true") else "false"
        return Capability("judgment", {"judge": "agent", "ask": f"This is {answer} of each file: {subject}"})


BUILT_IN: dict[str, type[_Settings]] = {
    "change": _Change,
    "command": _Command,
    "agent": _Agent,
    **dict.fromkeys(("cargo/fmt", "cargo/clippy", "cargo/test"), _Cargo),
    "bazel/build": _BazelBuild,
    "bazel/test": _BazelTest,
    "mav/expect": _Mav,
    "jev": _Jev,
}


def resolve_capability(document: Document, line: int | None, uses: str, settings: Any) -> Capability | None:
    """Gives the capability that `uses` names. If it cannot be used, this reports why and gives None."""
    if model := BUILT_IN.get(uses.lower()):
        if settings is None:
            settings = Map(line)
        loaded = document.check(settings, model, "with", line)
        if not loaded:
            return None
        return loaded.capability(uses.lower())
    known = plugins.registered(plugins.GATES)
    if uses in known:
        return Capability("plugin", {"uses": uses, "with": typed(settings or {})}, GateNotes(plugin=known[uses]))
    if meant := near_miss(uses, [*BUILT_IN, *known]):
        remedy = f"did you mean '{meant}'?"
    else:
        remedy = "add its extension under .musts/extensions/, or install its plugin"
    document.error(line, f"unknown capability '{uses}'", remedy)
    return None
