"""Puts gatedeck's hooks and skills where an agent, or git, reads them; and takes them out again."""

import os
import re
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.resources import files
from typing import NamedTuple

from gatedeck.domain.agents.vendors import WIRINGS, MalformedError, read_settings, unwired, wired, write_settings
from gatedeck.domain.errors import ChangedError, GatedeckError, RefusedError
from gatedeck.domain.model.records import stem
from gatedeck.domain.system.storage import STATE, Storage
from gatedeck.domain.text import hunks, shell_word
from gatedeck.domain.workspace import Workspace

TARGETS = (*WIRINGS, "git")
_GIT_BLOCK = rb"(?ms)^# gatedeck:begin.*?^# gatedeck:end\r?\n"
_NEW_SCRIPT = b"#!/bin/sh\n"


class Edit(NamedTuple):
    """Of the file at a real path. None stands for no file."""

    path: str
    before: bytes | None
    after: bytes | None

    @property
    def diff(self) -> str:
        old, new = [(content or b"").decode(errors="replace").splitlines() for content in (self.before, self.after)]
        return "\n".join(hunks(old, new))


class Installation(NamedTuple):
    """`originals` keeps what each settings file held, so that it can be given back byte for byte."""

    edits: Sequence[Edit]
    originals: Storage
    is_removal: bool


def _content(path: str) -> bytes | None:
    return Storage(os.path.dirname(path)).content(os.path.basename(path))


def _program() -> str:
    """For a file that is no colleague's: this very installation, be it on the PATH or not."""
    path = os.path.join(sysconfig.get_path("scripts"), "gatedeck")
    return shell_word(path) if os.access(path, os.X_OK) else "gatedeck"


def _original(path: str) -> str:
    return f"{STATE}/originals/{stem(path[-60:] + path)}"


class _Places:
    def __init__(self, workspace: Workspace, for_user: bool) -> None:
        self._workspace, self._for_user = workspace, for_user
        state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
        self.originals = Storage(os.path.realpath(f"{state}/gatedeck")) if for_user else workspace.storage

    def path(self, relative: str) -> str:
        if self._for_user:
            return os.path.realpath(os.path.expanduser(f"~/{relative}"))
        return self._workspace.storage.contained(relative)

    def settings(self, agent: str) -> str:
        return self.path(WIRINGS[agent].user_file if self._for_user else WIRINGS[agent].file)

    def is_wired(self, agent: str) -> bool:
        return f" --agent {agent} --pid".encode() in (_content(self.settings(agent)) or b"")


def installed(workspace: Workspace) -> list[str]:
    """The agents whose hooks are set up, for this project or for the user; and `git`, if its hook is."""
    found = [a for a in WIRINGS if any(_Places(workspace, for_user).is_wired(a) for for_user in (False, True))]
    return found + (["git"] if re.search(_GIT_BLOCK, _content(_git_hook(workspace)) or b"") else [])


def _settings_edit(places: _Places, agent: str, program: str, remove: bool) -> Edit:
    path = places.settings(agent)
    before = _content(path)
    try:
        settings = read_settings(before)
        wanted = unwired(settings) if remove else wired(settings, agent, program)
        if wanted == settings:
            return Edit(path, before, before)
        original = places.originals.content(_original(path))
        if remove and original is not None and unwired(wired(read_settings(original), agent)) == wanted:
            return Edit(path, before, original)
    except MalformedError as error:
        raise GatedeckError(f"{path} is left as it is: {error}; mend it, and try again") from None
    return Edit(path, before, write_settings(wanted, before) if wanted.keys() - {"version"} else None)


def _skill_edits(places: _Places, agent: str, remove: bool) -> Iterator[Edit]:
    """A skill that somebody has edited is theirs, and one that another agent reads stays."""
    folder = WIRINGS[agent].skills
    if remove and any(
        other != agent and WIRINGS[other].skills == folder and places.is_wired(other) for other in WIRINGS
    ):
        return
    for skill in sorted(files("gatedeck.skills").iterdir(), key=lambda entry: entry.name):
        if skill.joinpath("SKILL.md").is_file():
            path, text = places.path(f"{folder}/{skill.name}/SKILL.md"), skill.joinpath("SKILL.md").read_bytes()
            if (before := _content(path)) is None or (remove and before.splitlines() == text.splitlines()):
                yield Edit(path, before, None if remove else text)


def _git_hook(workspace: Workspace) -> str:
    found = workspace.git.run("rev-parse", "--git-path", "hooks/pre-commit").removesuffix("\n")
    return os.path.realpath(os.path.join(workspace.root, found))


def _git_edit(workspace: Workspace, staged: bool, remove: bool) -> Edit:
    path = _git_hook(workspace)
    before = _content(path)
    rest = re.sub(_GIT_BLOCK, b"", before or _NEW_SCRIPT)
    if remove:
        return Edit(path, before, before if rest == (before or _NEW_SCRIPT) else None if rest == _NEW_SCRIPT else rest)
    layout = workspace.git.layout
    is_private = path.startswith(os.path.realpath(layout.common_dir))
    program = _program() if is_private else "gatedeck"
    call = f"{program} -C {shell_word(layout.prefix or '.')} {'check --staged' if staged else 'hook commit'}"
    first = re.match(rb"#![^\n]*\b(ba|da|z)?sh\b[^\n]*\n", rest)
    if not first or (before is not None and not os.access(path, os.X_OK)):
        raise RefusedError(f"{path} is left as it is, as it is no shell script that git runs; have it call `{call}`")
    block = f"# gatedeck:begin\nif command -v {program} >/dev/null; then {call} || exit 1; fi\n# gatedeck:end\n"
    return Edit(path, before, first[0] + os.fsencode(block) + rest[first.end() :])


def plan_installation(
    workspace: Workspace, target: str, *, remove: bool = False, for_user: bool = False, staged: bool = False
) -> Installation:
    """What `install` would change. With `staged`, git's hook asks for every gate, not just for the bounds."""
    if target not in TARGETS or (for_user and target == "git") or (staged and target != "git"):
        raise GatedeckError(f"choose one of {', '.join(TARGETS)}; --user is for an agent, and --staged for git")
    places = _Places(workspace, for_user)
    if target == "git":
        edits = [_git_edit(workspace, staged, remove)]
    else:
        program = _program() if for_user else "gatedeck"
        edits = [_settings_edit(places, target, program, remove), *_skill_edits(places, target, remove)]
    return Installation([edit for edit in edits if edit.before != edit.after], places.originals, remove)


def _remove_empty(folder: str) -> None:
    """Up to the agent's own folder, such as `.claude`."""
    with suppress(OSError):
        while re.search(
            r"/\.(claude|codex|gemini|cursor|copilot|github|agents)(/(hooks|skills)(/gatedeck-\w+)?)?$", folder
        ):
            os.rmdir(folder)
            folder = os.path.dirname(folder)


def install(installation: Installation) -> None:
    if any(_content(edit.path) != edit.before for edit in installation.edits):
        raise ChangedError("a file changed while you were reading; nothing is written")
    for path, before, after in installation.edits:
        folder, name = os.path.split(path)
        if not installation.is_removal and before is not None and not re.search(rb"gatedeck'? hook ", before):
            installation.originals.write(_original(path), before)
        if after is None:
            os.unlink(path)
            _remove_empty(folder)
        else:
            storage = installation.originals if path.startswith(f"{installation.originals.root}/") else Storage(folder)
            storage.write(os.path.relpath(path, storage.root), after)
            if before is None and name == "pre-commit":
                os.chmod(path, 0o755)
        if installation.is_removal:
            installation.originals.remove(_original(path))
