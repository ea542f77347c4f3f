"""Drafts a project's checks and set-up command from its CI, its task runners and its tools' settings."""

import posixpath
import re
import shlex
from collections.abc import Collection
from typing import NamedTuple

from gatedeck.domain.toolchains import candidates, ci_commands, go, java, node, python, rust
from gatedeck.domain.toolchains.analysis import Analyser
from gatedeck.domain.toolchains.candidates import Candidate, Origin
from gatedeck.domain.toolchains.ci_commands import CiCommand
from gatedeck.domain.toolchains.drafting import Drafter, languages_of
from gatedeck.domain.toolchains.folder import Folder
from gatedeck.domain.toolchains.roles import ROLES, Kind, is_special
from gatedeck.domain.toolchains.shell import Script

_LANGUAGES = {"python": python, "node": node, "rust": rust, "go": go, "java": java}
_MANIFESTS = {manifest for language in _LANGUAGES.values() for manifest in language.MANIFESTS}
_NOT_A_PROJECT = re.compile(
    r"[._].*|tests?|testing|testdata|fixtures?|vendor|third.?party|node_modules|samples?|demos?|templates?"
    r"|scripts?|tools?|hack|contrib|playground|xtask|build.?(src|logic)",
    re.IGNORECASE,
)
_MAX_FOLDER_DEPTH = 2
_MAX_SUBFOLDERS = 12


class Check(NamedTuple):
    name: str
    """Unique, such as `tests`, `lint`, `types`, `format` or `web-tests`."""
    run: str
    """A command for `bash -eo pipefail -c`."""
    dir: str = ""
    """The subfolder to run in, relative to the root."""
    source: str = ""
    """The file that the command was read from."""


class Detected(NamedTuple):
    checks: list[Check]
    setup: str
    """One shell command that prepares a fresh checkout, or an empty string."""
    output_patterns: list[str]
    """Gitignore-style patterns of the files that running the checks leaves behind."""


def detect(root: str, files: Collection[str]) -> Detected:
    """Drafts the checks of the project at `root`, whose `files` are those that git does not ignore.

    It only reads files, and runs nothing.
    """
    top = Folder(root, files)
    ci = ci_commands.commands(top)
    chosen = _choose(top, ci)
    drafter = Drafter(chosen, ci)
    checks: list[Check] = []
    patterns: list[str] = []
    for candidate in chosen:
        folder = candidate.analysis.folder
        name = _unique(_name(candidate, chosen), [check.name for check in checks])
        checks.append(Check(name, drafter.command(candidate), folder.dir, candidate.source))
        languages = languages_of(candidate) or _languages_in(folder)
        for language in languages:
            patterns += _LANGUAGES[language].output_patterns(folder)
    steps = [_in_folder(path, command) for path, command in drafter.setup() if command]
    if checks and top.has(".gitmodules"):
        steps.insert(0, "git submodule update --init --recursive")
    patterns += drafter.output_patterns()
    return Detected(checks, " && ".join(steps), list(dict.fromkeys(patterns)))


def _choose(top: Folder, ci: list[CiCommand]) -> list[Candidate]:
    """Returns the checks of the root, and then those of subfolders that the root's leave out."""
    analyser = Analyser()
    subfolders = _subfolders(top)
    found = {folder: candidates.collect(analyser, folder, ci, _defaults(folder)) for folder in [top, *subfolders]}
    ci_is_understood = any(candidate.job for group in found.values() for candidate in group)
    ci_text = "\n".join(top.text(source) for source in {entry.job.source for entry in ci})
    chosen: list[Candidate] = []
    for folder, group in found.items():
        covered = _covered_from_above(folder, chosen)
        if ci_is_understood:
            if chosen and folder.dir not in ci_text:
                continue
            group = [candidate for candidate in group if not _is_unenforced(candidate, ci_text)]
        if folder is top and not top.has(*_MANIFESTS) and subfolders:
            # Test files alone do not make the root a project when they belong to one below it.
            group = [candidate for candidate in group if candidate.origin != Origin.DEFAULT]
        chosen += candidates.choose(group, covered)
    return sorted(chosen, key=lambda candidate: (candidate.analysis.folder.dir, ROLES.index(candidate.role())))


def _defaults(folder: Folder) -> list[Script]:
    languages = _languages_in(folder) or ["python"]
    return [script for language in languages for script in _LANGUAGES[language].defaults(folder)]


def _languages_in(folder: Folder) -> list[str]:
    return [name for name, language in _LANGUAGES.items() if folder.has(*language.MANIFESTS)]


def _is_unenforced(candidate: Candidate, ci_text: str) -> bool:
    """Tells whether CI leaves out a tool that is merely configured, so that the project may well fail it."""
    is_fixer_task = candidate.origin == Origin.TASK and candidate.repaired and candidate.role() == "format"
    if (candidate.origin != Origin.DEFAULT and not is_fixer_task) or candidate.role() == "tests":
        return False
    words = candidate.analysis.inner
    tool = words[0]
    if tool in ("cargo", "go") or "format" in words[1:2]:
        tool = " ".join(words[:2])
    return tool not in ci_text


def _subfolders(top: Folder) -> list[Folder]:
    """Returns the subfolders that hold a project of their own, outer ones first."""
    paths = {posixpath.dirname(path) for path in top.files if posixpath.basename(path) in _MANIFESTS}
    found = []
    for path in sorted(paths - {""}, key=lambda path: (path.count("/"), path)):
        parts = path.split("/")
        if len(parts) <= _MAX_FOLDER_DEPTH and not any(_NOT_A_PROJECT.fullmatch(p) or is_special(p) for p in parts):
            found.append(top.at(path))
    return found[:_MAX_SUBFOLDERS]


def _covered_from_above(folder: Folder, chosen: list[Candidate]) -> set[Kind]:
    """Returns the kinds of check that the folders above already run for this one."""
    covered: set[Kind] = set()
    for candidate in chosen:
        if candidate.analysis.folder in folder.with_parents():
            covered |= candidate.analysis.kinds
    # A member of a workspace follows the workspace's checks, including its choice to have no linter.
    tested = {kind.language for kind in covered if kind.role == "tests"}
    return covered | {Kind(language, role) for language in tested for role in ROLES}


def _name(candidate: Candidate, chosen: list[Candidate]) -> str:
    folder = candidate.analysis.folder
    parts = [re.sub(r"[^A-Za-z0-9_]+", "-", posixpath.basename(folder.dir)).strip("-")]
    if sum(other.analysis.folder is folder and other.role() == candidate.role() for other in chosen) > 1:
        parts += languages_of(candidate)[:1]
    return "-".join(filter(None, [*parts, candidate.role()]))


def _unique(name: str, taken: list[str]) -> str:
    unique = name
    number = 1
    while unique in taken:
        number += 1
        unique = f"{name}-{number}"
    return unique


def _in_folder(path: str, command: str) -> str:
    if path:
        return f"(cd {shlex.quote(path)} && {command})"
    return command
