"""Reads the descriptors under `.musts/extensions/`. Reading one starts no program."""

import json
import posixpath
import re
import shlex
from contextlib import suppress
from typing import Annotated, Any, NamedTuple

from gatedeck.domain.digest import digest
from gatedeck.domain.model.definitions import GateNotes, Problem
from gatedeck.domain.sources.common.capabilities import Capability
from gatedeck.domain.sources.common.reader import Reader, UnreadableFileError
from gatedeck.domain.sources.common.schema import Document, Schema, Text
from gatedeck.domain.text import one_line
from pydantic import BeforeValidator, Field

_FOLDER = ".musts/extensions"
_VERSION_LENGTH = 12
_MAX_MESSAGE_LENGTH = 200


def _words(command: Any) -> Any:
    if not isinstance(command, str):
        return command
    if re.search(r"[|;&<>$`]", command):
        raise ValueError("is run without a shell, so it may not hold | ; & < > $ or a backtick")
    return shlex.split(command)


class _Program(Schema):
    command: Annotated[list[str], BeforeValidator(_words), Field(min_length=1)]


class _Offer(Schema):
    uses: Text
    schema_file: str = Field(default="", alias="schema")
    resolve: _Program
    evidence: _Program


class _Descriptor(Schema):
    name: Text
    version: Text
    description: str = ""
    capabilities: dict[str, _Offer] = {}


class Extension(NamedTuple):
    """Describes one capability of a descriptor. `content` is the descriptor's bytes, which musts' hash covers."""

    name: str
    file: str
    content: bytes
    offer: _Offer

    def _path(self, relative: str) -> str:
        return posixpath.normpath(posixpath.join(posixpath.dirname(self.file), relative))

    def _command(self, program: _Program) -> list[str]:
        first, *rest = program.command
        if "/" in first:
            first = posixpath.join(".", self._path(first))
        return [first, *rest]

    def capability(self, reader: Reader, document: Document, line: int | None, settings: Any) -> Capability:
        commands = {"resolve": self._command(self.offer.resolve), "evidence": self._command(self.offer.evidence)}
        if self.offer.schema_file:
            self._check_settings(reader, document, line, settings)
        # Evidence is bound to the programs too: a rewritten judge has not judged anything yet.
        programs = {}
        for word in {*commands["resolve"], *commands["evidence"]}:
            if "." in word or "/" in word:
                with suppress(UnreadableFileError):
                    programs[word] = _content_digest(reader, posixpath.normpath(word))
        version = digest(commands, programs)[:_VERSION_LENGTH]
        spec = {"uses": self.offer.uses, "with": settings, "extension": f"{self.name}, with programs {version}"}
        return Capability(
            "extension", spec, GateNotes(resolve_command=commands["resolve"], evidence_command=commands["evidence"])
        )

    def _check_settings(self, reader: Reader, document: Document, line: int | None, settings: Any) -> None:
        from jsonschema import exceptions, validators
        from referencing import Registry
        from referencing.exceptions import Unresolvable

        file = self._path(self.offer.schema_file)
        try:
            content = reader.content(file)
            if content is None:
                document.warn(line, f"`with` is not checked, since its schema {file} is missing")
                return
            schema = json.loads(content)
            validator = validators.validator_for(schema)
            validator.check_schema(schema)
            # The registry is empty, so that a `$ref` fetches nothing.
            fault = exceptions.best_match(validator(schema, registry=Registry()).iter_errors(settings))
        except (
            UnreadableFileError,
            ValueError,
            TypeError,
            RecursionError,
            exceptions.SchemaError,
            Unresolvable,
        ) as error:
            document.error(line, f"the schema {file} is unusable: {one_line(str(error))}")
        else:
            if fault:
                document.error(
                    line, f"`with` does not fit {self.offer.uses}: {one_line(fault.message, _MAX_MESSAGE_LENGTH)}"
                )


def _content_digest(reader: Reader, path: str) -> str | None:
    """Gives a file's digest, or None if it is missing. Line ends do not count, since a clone may use others."""
    content = reader.content(path)
    if content is None:
        return None
    return digest(content.replace(b"\r\n", b"\n").hex())


def read_extensions(reader: Reader, problems: list[Problem]) -> dict[str, Extension]:
    """Gives the extensions, keyed by the capability that each offers."""
    offered: dict[str, Extension] = {}
    for folder in reader.names(_FOLDER):
        document = Document(f"{_FOLDER}/{folder}/extension.yml", problems)
        if not reader.has(document.file):
            continue
        descriptor = document.load(reader, _Descriptor)
        if not descriptor:
            continue
        for offer in descriptor.capabilities.values():
            extension = Extension(descriptor.name, document.file, reader.content(document.file) or b"", offer)
            first = offered.setdefault(offer.uses, extension)
            if first is not extension:
                document.error(offer.line("uses"), f"{first.file} offers {offer.uses} too", "keep one")
    return offered
