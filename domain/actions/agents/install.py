"""Puts gatedeck's hooks and skills where an agent, or git, reads them; and takes them out again."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.resources import files
from typing import NamedTuple

from gatedeck.domain.actions.agents import git_hook
from gatedeck.domain.errors import ChangedError, GatedeckError, RefusedError
from gatedeck.domain.model.paths import STATE
from gatedeck.domain.model.records import stem
from gatedeck.domain.system.own_program import own_program
from gatedeck.domain.system.storage import Storage, user_storage
from gatedeck.domain.text import hunks, shell_word
from gatedeck.domain.vendors.base import Vendor
from gatedeck.domain.vendors.hook_settings import (
    MalformedError,
    format_settings,
    parse_settings,
    with_hooks,
    without_hooks,
)
from gatedeck.domain.vendors.registry import vendor_named, vendors_with_hooks
from gatedeck.domain.workspace import Workspace

_PLUGIN_MARKER = b"`gatedeck hook`"
# The digests of the skills that earlier releases installed. Nobody has edited such a file, so it may be replaced.
_RELEASED_SKILLS = ("17b47e3309b14c7e", "d02092c7f47a1ff2", "af7c7c642e3cc050")


class FileEdit(NamedTuple):
    """A change to the file at a real path. None means that there is no file."""

    path: str
    before: bytes | None
    after: bytes | None

    @property
    def diff(self) -> str:
        old, new = [(content or b"").decode(errors="replace").splitlines() for content in (self.before, self.after)]
        return "\n".join(hunks(old, new))


class Installation(NamedTuple):
    """The edits to make.

    `originals` keeps each settings file's earlier content, so that it can be restored byte for byte.
    """

    edits: Sequence[FileEdit]
    originals: Storage
    is_removal: bool
    workspace: Workspace


def install_targets() -> list[str]:
    return [*vendors_with_hooks(), "git"]


def _content(path: str) -> bytes | None:
    return Storage(os.path.dirname(path)).content(os.path.basename(path))


def _original_path(path: str) -> str:
    return f"{STATE}/originals/{stem(path[-60:] + path)}"


class _Places:
    def __init__(self, workspace: Workspace, for_user: bool) -> None:
        self._workspace = workspace
        self._for_user = for_user
        self.originals = user_storage() if for_user else workspace.storage

    def path(self, vendor: Vendor, relative: str) -> str:
        if not self._for_user:
            return self._workspace.storage.contained(relative)
        variable, replaced = vendor.home_variable or ("", "")
        if os.environ.get(variable) and relative.startswith(replaced):
            return os.path.realpath(f"{os.environ[variable]}/{relative.removeprefix(replaced)}")
        return os.path.realpath(os.path.expanduser(f"~/{relative}"))

    def settings(self, vendor: Vendor) -> str:
        return self.path(vendor, vendor.user_settings_file if self._for_user else vendor.settings_file)

    def has_hooks(self, vendor: Vendor) -> bool:
        if self._for_user:
            path = self.settings(vendor)
        else:
            # The agent reads its settings through a link, though `install` writes through none.
            path = os.path.realpath(self._workspace.storage.path(vendor.settings_file))
        marker = _PLUGIN_MARKER if vendor.plugin_source else f" --agent {vendor.name} --pid".encode()
        return marker in (_content(path) or b"")


def installed(workspace: Workspace) -> list[str]:
    """Lists the agents whose hooks are set up, for this project or for the user, and `git` if its hook is."""
    found = [
        name
        for name, vendor in vendors_with_hooks().items()
        if any(_Places(workspace, for_user).has_hooks(vendor) for for_user in (False, True))
    ]
    if git_hook.has_block(_content(git_hook.script_path(workspace))):
        found.append("git")
    return found


def _settings_edit(places: _Places, vendor: Vendor, program: str, remove: bool) -> FileEdit:
    path = places.settings(vendor)
    before = _content(path)
    try:
        settings = parse_settings(before)
        wanted = without_hooks(settings) if remove else with_hooks(settings, vendor, program)
        if wanted == settings:
            return FileEdit(path, before, before)
        original = places.originals.content(_original_path(path))
        if remove and original is not None and without_hooks(with_hooks(parse_settings(original), vendor)) == wanted:
            return FileEdit(path, before, original)
    except MalformedError as error:
        remedy = "fix it, and try again"
        # Some agents allow comments, which a rewrite of the file would lose.
        if not remove and re.search(rb"(^|\s)/[/*]", before or b""):
            hooks = json.dumps(with_hooks({}, vendor, program), indent=2)
            remedy = f"if its comments are the cause, add this by hand:\n{hooks}"
        raise GatedeckError(f"{path} is left as it is: {error}; {remedy}") from None
    if wanted.keys() <= {"version"}:
        return FileEdit(path, before, None)
    return FileEdit(path, before, format_settings(wanted, before))


def _plugin_edit(places: _Places, vendor: Vendor, program: str, remove: bool) -> FileEdit:
    path = places.settings(vendor)
    before = _content(path)
    if before is not None and not places.has_hooks(vendor):
        raise RefusedError(f"{path} is left as it is, as gatedeck did not write it")
    if remove:
        return FileEdit(path, before, None)
    source = files("gatedeck.domain.vendors").joinpath(vendor.plugin_source).read_text(encoding="utf-8")
    return FileEdit(path, before, source.replace('"gatedeck"', json.dumps(program)).encode())


def _git_edit(workspace: Workspace, staged: bool, remove: bool) -> FileEdit:
    path = git_hook.script_path(workspace)
    before = _content(path)
    if remove:
        return FileEdit(path, before, git_hook.without_block(before))
    return FileEdit(path, before, git_hook.with_block(workspace, path, before, staged=staged))


def _skill_digest(content: bytes) -> str:
    return hashlib.sha256(b"\n".join(content.splitlines())).hexdigest()[:16]


def _skill_edits(places: _Places, vendor: Vendor, remove: bool) -> Iterator[FileEdit]:
    """Gives the edits that add or remove the skills.

    A skill that somebody has edited is left alone, and so is one that another agent still reads.
    """
    folder = vendor.skills_folder
    others = [other for other in vendors_with_hooks().values() if other is not vendor]
    if remove and any(other.skills_folder == folder and places.has_hooks(other) for other in others):
        return
    for skill in sorted(files("gatedeck.skills").iterdir(), key=lambda entry: entry.name):
        source = skill.joinpath("SKILL.md")
        if not source.is_file():
            continue
        path = places.path(vendor, f"{folder}/{skill.name}/SKILL.md")
        text = source.read_bytes()
        before = _content(path)
        is_current = before is not None and before.splitlines() == text.splitlines()
        is_released = before is not None and _skill_digest(before) in _RELEASED_SKILLS
        if remove and (is_current or is_released):
            yield FileEdit(path, before, None)
        elif not remove and not is_current and (before is None or is_released):
            yield FileEdit(path, before, text)


def plan_installation(
    workspace: Workspace, target: str, *, remove: bool = False, for_user: bool = False, staged: bool = False
) -> Installation:
    """Works out what `install` would change. With `staged`, git's hook checks every gate, not just the bounds."""
    targets = install_targets()
    if target not in targets or (for_user and target == "git") or (staged and target != "git"):
        raise GatedeckError(f"choose one of {', '.join(targets)}; --user is for an agent, and --staged for git")
    places = _Places(workspace, for_user)
    if target == "git":
        edits = [_git_edit(workspace, staged, remove)]
    else:
        program = own_program() if for_user else "gatedeck"
        vendor = vendor_named(target)
        if vendor.plugin_source:
            hooks = _plugin_edit(places, vendor, program, remove)
        else:
            hooks = _settings_edit(places, vendor, shell_word(program), remove)
        edits = [hooks, *_skill_edits(places, vendor, remove)]
    return Installation([edit for edit in edits if edit.before != edit.after], places.originals, remove, workspace)


def _remove_empty(folder: str) -> None:
    """Removes a folder and its parents while they are empty, up to the agent's own folder, such as `.claude`."""
    own_folders = set()
    for vendor in vendors_with_hooks().values():
        for path in (vendor.settings_file, vendor.user_settings_file, vendor.skills_folder):
            own_folders.add(re.escape(path.partition("/")[0]))
    removable = rf"/({'|'.join(own_folders)})(/(hooks|plugins|skills)(/gatedeck-\w+)?)?$"
    with suppress(OSError):
        while re.search(removable, folder):
            os.rmdir(folder)
            folder = os.path.dirname(folder)


def install(installation: Installation) -> None:
    if any(_content(edit.path) != edit.before for edit in installation.edits):
        raise ChangedError("a file changed while you were reading; nothing is written")
    for path, before, after in installation.edits:
        folder, name = os.path.split(path)
        if not installation.is_removal and before is not None and not re.search(rb"gatedeck'? hook\b", before):
            installation.originals.write(_original_path(path), before)
        if after is None:
            os.unlink(path)
            _remove_empty(folder)
        else:
            storage = Storage(folder)
            if path.startswith(f"{installation.originals.root}/"):
                storage = installation.originals
            storage.write(os.path.relpath(path, storage.root), after)
            if before is None and name == "pre-commit":
                os.chmod(path, 0o755)
        if installation.is_removal:
            installation.originals.remove(_original_path(path))

    workspace = installation.workspace
    if installation.originals is workspace.storage and workspace.is_in_use():
        from gatedeck.domain.activity import set_up

        set_up(workspace.inputs(), None)
