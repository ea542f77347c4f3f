"""Reads a project's files. A missing or damaged file reads as an empty one."""

import bisect
import codecs
import configparser
import json
import os
import posixpath
import tomllib
from collections.abc import Callable, Collection
from typing import Any

import yaml

MAX_FILE_BYTES = 1_000_000


def table(value: Any, *keys: str) -> dict[str, Any]:
    """Returns the mapping under the nested keys, or an empty one if the data has another shape."""
    for key in keys:
        if not isinstance(value, dict):
            return {}
        value = value.get(key)
    if isinstance(value, dict):
        return value
    return {}


def items(value: Any) -> list[Any]:
    """Returns the entries of a setting that may be a list, a single value or absent."""
    if isinstance(value, list):
        return value
    if value is None:
        return []
    return [value]


def strings(value: Any) -> list[str]:
    """Returns the text entries of a setting that may be a list, a single value or absent."""
    return [item for item in items(value) if isinstance(item, str)]


def string(value: Any) -> str:
    """Returns a setting's text, or an empty string if it is something else."""
    if isinstance(value, str):
        return value
    return ""


def _parse_yaml(text: str) -> Any:
    # The base loader keeps every scalar as text, so `on` is no boolean and `3.10` is not 3.1.
    return yaml.load(text, Loader=yaml.BaseLoader)


def parse_ini(text: str) -> dict[str, dict[str, str]]:
    """Returns the settings in each section of INI text, or nothing if it is damaged."""
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    # The parser raises AttributeError for a continuation line that follows a line with no key.
    except (configparser.Error, AttributeError):
        return {}
    return {name: dict(parser[name]) for name in parser.sections()}


class Folder:
    """One folder of the repository. Its methods take file names relative to that folder."""

    def __init__(self, root: str, files: Collection[str]) -> None:
        self.root = root
        self.dir = ""
        self.files = frozenset(files)
        self.top = self
        self._sorted_files = sorted(self.files)
        self._folders = {"": self}
        self._parsed: dict[tuple[str, object], dict[str, Any]] = {}

    def path(self, name: str) -> str:
        """Returns the path of a file from the repository's root, which is itself the empty string."""
        path = posixpath.normpath(posixpath.join(self.dir, name))
        if path == ".":
            return ""
        return path

    def at(self, name: str) -> "Folder":
        """Returns another folder, which has no files if it is outside the repository."""
        path = self.path(name)
        if path not in self.top._folders:
            files = self.top._sorted_files
            # "0" is the character after "/", so these bounds enclose the paths in the folder.
            inside = files[bisect.bisect_left(files, path + "/") : bisect.bisect_left(files, path + "0")]
            folder = Folder(self.root, [file.removeprefix(path + "/") for file in inside])
            folder.dir = path
            folder.top = self.top
            self.top._folders[path] = folder
        return self.top._folders[path]

    def with_parents(self) -> list["Folder"]:
        """Returns this folder and those above it, nearest first."""
        folders = [self]
        while folders[-1].dir and folders[-1].files:
            folders.append(folders[-1].at(".."))
        return folders

    def has(self, *names: str) -> bool:
        """Tells whether any of the files exists."""
        return bool(self.first(*names))

    def first(self, *names: str) -> str:
        """Returns the first of the files that exists, or an empty string."""
        for name in names:
            if self.path(name) in self.top.files:
                return name
        return ""

    def exists_on_disk(self, name: str) -> bool:
        """Tells whether a path exists, even one that git ignores."""
        return os.path.lexists(os.path.join(self.root, self.dir, name))

    def text(self, name: str) -> str:
        """Returns a file's text with Unix line endings and no byte order mark."""
        if not self.has(name):
            return ""
        try:
            with open(os.path.join(self.root, self.path(name)), "rb") as file:
                data = file.read(MAX_FILE_BYTES)
        except (OSError, ValueError):
            return ""
        encoding = "utf-8-sig"
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            encoding = "utf-16"
        return data.decode(encoding, "replace").replace("\r\n", "\n").replace("\r", "\n")

    def toml(self, name: str) -> dict[str, Any]:
        return self._parse(name, tomllib.loads)

    def json(self, name: str) -> dict[str, Any]:
        return self._parse(name, json.loads)

    def yaml(self, name: str) -> dict[str, Any]:
        return self._parse(name, _parse_yaml)

    def ini(self, name: str) -> dict[str, Any]:
        return self._parse(name, parse_ini)

    def tool_settings(self, *keys: str) -> dict[str, Any]:
        """Returns a table under `[tool]` in `pyproject.toml`."""
        return table(self.toml("pyproject.toml"), "tool", *keys)

    def _parse(self, name: str, parser: Callable[[str], Any]) -> dict[str, Any]:
        if (name, parser) not in self._parsed:
            try:
                data = parser(self.text(name))
            except (ValueError, RecursionError, yaml.YAMLError):
                data = {}
            self._parsed[name, parser] = table(data)
        return self._parsed[name, parser]
