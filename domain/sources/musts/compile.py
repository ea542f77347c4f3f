"""Compiles `MUSTS.yml` manifests, at any depth. Their checks become folder gates."""

import json
import posixpath
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from gatedeck.domain.digest import digest
from gatedeck.domain.model.definitions import Definitions, Gate, Globs, Problem
from gatedeck.domain.model.patterns import folder_glob, last_match
from gatedeck.domain.sources.common.build import check_commands, make_gate
from gatedeck.domain.sources.common.capabilities import Capability, resolve_capability
from gatedeck.domain.sources.common.reader import Reader
from gatedeck.domain.sources.common.schema import Document, FormatVersion, Schema, Text, Texts
from gatedeck.domain.sources.common.yaml_read import typed
from gatedeck.domain.sources.musts.extensions import read_extensions
from gatedeck.domain.sources.musts.globs import build_output, carve_out, ignore_rules, manifest_globs
from gatedeck.domain.sources.musts.paths import MANIFEST, NESTED_FOLDER
from gatedeck.domain.sources.musts.results import read_ledger
from gatedeck.domain.sources.musts.scope_hash import RecordedPasses, blake3_of, terminated
from pydantic import Field


class _Check(Schema):
    misplaced = ("run", "command", "timeout", "needs", "alone", "facts", "target", "targets", "checks")

    uses: Text
    # pydantic cannot take a keyword for a field's name.
    settings: Any = Field(default=None, alias="with")
    description: str = ""
    paths: Texts = []
    exclude_paths: Texts = []


class Manifest(Schema):
    other_words = {"gates": "checks"}

    version: FormatVersion = "1"
    checks: dict[str, _Check] = {}


class _LoadedManifest(NamedTuple):
    document: Document
    folder: str
    manifest: Manifest

    @property
    def owner(self) -> str:
        return self.folder or "root"


def _task_ids(gate_id: str, check: _Check, owner: str) -> list[str]:
    """Gives the names by which musts would ask for this check."""
    if check.uses == "jev":
        return ["jev-" + re.sub(r"[^A-Za-z0-9]", "-", gate_id)]
    task = f"{check.uses}-{owner.lower()}".replace("/", "-")
    if check.uses == "bazel/build":
        return [task, f"{task}-" + re.sub(r"[/:]", "-", check.settings["target"].removeprefix("//").lower())]
    return [task]


class _Compiler:
    def __init__(self, reader: Reader, found: Sequence[str]) -> None:
        self._reader = reader
        self._found = set(found)
        self.problems: list[Problem] = []

        def rules(name: str, problems: list[Problem]) -> Globs:
            return ignore_rules(reader, (path for path in found if posixpath.basename(path) == name), problems)

        self._ignored = rules(".mustsignore", self.problems)
        self._ignored_by_musts = rules(".ignore", [])
        self._extensions = read_extensions(reader, self.problems)
        self._accepted = read_ledger(reader, self.problems)
        self._manifests = [loaded for loaded in map(self._load, found) if loaded]
        self._build_output = build_output(loaded.folder for loaded in self._manifests)

    def _load(self, path: str) -> _LoadedManifest | None:
        folder, name = posixpath.split(path)
        document = Document(path, self.problems)
        if not name.lower().startswith("musts.") or re.search(r"(^|/)(node_modules|\.musts)/", path):
            return None
        parts = folder.split("/") if folder else []
        ancestors = ("/".join(parts[: depth + 1]) for depth in range(len(parts)))
        # A folder with its own `.musts/` is another workspace.
        if any(ancestor + NESTED_FOLDER in self._found for ancestor in ancestors):
            return None
        rule = last_match(self._ignored, path)
        if rule and not rule.negated:
            document.warn(None, f"its checks do not count, since '{rule.text}' in {rule.origin} hides it")
        elif name != MANIFEST:
            document.error(None, f"a manifest is read only under the name {MANIFEST}", "rename it")
        elif manifest := document.load(self._reader, Manifest):
            if not manifest.checks:
                document.warn(manifest.line(), "it defines no check")
            return _LoadedManifest(document, folder, manifest)
        return None

    def gates(self) -> list[Gate]:
        gates = []
        for loaded in self._manifests:
            for name in loaded.manifest.checks:
                if gate := self._gate(loaded, name):
                    gates.append(gate)
        check_commands(gates, self.problems)
        return gates

    def _carved_out(self, loaded: _LoadedManifest, uses: str) -> list[str]:
        """Lists the deeper manifests that have a check of the same capability.

        `command` is the exception, since two commands have nothing in common.
        """
        if uses == "command":
            return []
        prefix = posixpath.join("/", loaded.folder, "")
        files = []
        for other in self._manifests:
            is_deeper = other.folder != loaded.folder and f"/{other.folder}".startswith(prefix)
            if is_deeper and any(check.uses == uses for check in other.manifest.checks.values()):
                files.append(other.document.file)
        return sorted(files)

    def _gate(self, loaded: _LoadedManifest, name: str) -> Gate | None:
        document, folder, manifest = loaded
        check = manifest.checks[name]
        line = manifest.line("checks", name)
        settings = typed(check.source.get("with", {}))
        capability: Capability | None
        if extension := self._extensions.get(check.uses):
            capability = extension.capability(self._reader, document, check.line("with"), settings)
        else:
            settings_line = check.line("with" if check.settings else "uses")
            capability = resolve_capability(document, settings_line, check.uses, check.settings)
        if capability is None:
            return None
        paths = manifest_globs(document, check, "paths", folder)
        excluded = manifest_globs(document, check, "exclude_paths", folder)
        if any(problem.severity == "error" and problem.file == document.file for problem in self.problems):
            return None

        kind, spec, notes = capability
        if "needs" in spec:
            spec["needs"] = [
                f"{loaded.owner}/{other}" if other in manifest.checks else other for other in spec["needs"]
            ]
        paths = paths or (folder_glob(folder),)
        title = check.description or spec.get("run") or spec.get("ask") or check.uses
        gate = make_gate(
            loaded.owner, name, kind, spec, (document.file, line), title=title, paths=paths, exclude_paths=excluded
        )
        carved = self._carved_out(loaded, check.uses)
        notes = notes._replace(
            is_folder_gate=True,
            capability=check.uses,
            aliases=[] if extension else _task_ids(gate.id, check, loaded.owner),
        )
        if hashes := self._accepted.get(gate.id):
            endings = [[*pair, *carved] for pair in self._declarations(loaded, name, settings)]
            recorded = RecordedPasses(hashes, endings, self._ignored_by_musts)
            notes = notes._replace(result_format="musts", result_details=recorded)
        # These rules are left out of the gate's digest: they matter only by the files that they hide.
        hidden = (*self._ignored, self._build_output, *map(carve_out, carved))
        meaning = digest(kind, spec, check.paths, check.exclude_paths)
        return gate._replace(exclude_paths=(*hidden, *excluded), notes=notes, digest=meaning)

    def _declarations(self, loaded: _LoadedManifest, name: str, settings: Any) -> list[tuple[str, str]]:
        """Gives the hashes of a check's declaration and of its implementer.

        The first pair is as musts makes them, and the second is as it made them before version 0.2.
        """
        check = loaded.manifest.checks[name]
        compact = json.dumps(settings, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        declaration = blake3_of(
            terminated([name, check.uses, compact, *check.paths]), b"\x01", terminated(check.exclude_paths), b"\x01"
        )
        if own := self._extensions.get(check.uses):
            implementer = blake3_of(terminated([own.name]), own.content)
        else:
            implementer = blake3_of(b"builtin")
        descriptors = sorted({(extension.name, extension.content) for extension in self._extensions.values()})
        old_implementer = blake3_of(*(terminated([known]) + content + b"\0" for known, content in descriptors))
        old_declaration = blake3_of(self._reader.content(loaded.document.file) or b"")
        return [(declaration, implementer), (old_declaration, old_implementer)]


def compile_source(reader: Reader, found: Sequence[str]) -> Definitions:
    """Compiles all the manifests together. `found` lists the workspace's manifests and ignore files."""
    compiler = _Compiler(reader, found)
    gates = compiler.gates()
    return Definitions((), tuple(gates), tuple(compiler.problems))
