"""Gives a new checkout what git does not bring: the files that `.worktreeinclude` lists, and the dependencies."""

import os
import shutil
import time
from collections.abc import Iterator, Sequence
from threading import Event

from gatedeck.domain.checkouts.dependencies import copy_dependencies, is_outdated_copy
from gatedeck.domain.checkouts.ignored import contents, ignored_paths, is_dependency_folder, is_virtual_environment
from gatedeck.domain.checkouts.own_code import Checkouts, chooses_its_environment
from gatedeck.domain.errors import RefusedError
from gatedeck.domain.git.client import Git
from gatedeck.domain.model.board import FAILED, PASSED
from gatedeck.domain.model.outcome import STARTED, Outcome, step_of_project
from gatedeck.domain.model.paths import LOCAL
from gatedeck.domain.model.run_options import RunOptions
from gatedeck.domain.system.logs import log_path, tail
from gatedeck.domain.system.process import execute
from gatedeck.domain.system.storage import Storage
from gatedeck.domain.workspace import Workspace

INCLUDE_FILE = ".worktreeinclude"
_SETUP = step_of_project("setup")
_SHOWN_LINES = 20


class SetupError(RefusedError):
    """The project's `setup` has failed."""


def copy_file(original: str, copy: str) -> None:
    os.makedirs(os.path.dirname(copy), exist_ok=True)
    if os.path.isdir(original) and not os.path.islink(original):
        shutil.copytree(original, copy, symlinks=True, dirs_exist_ok=True)
    elif os.path.isfile(original) or os.path.islink(original):
        if os.path.lexists(copy):
            os.unlink(copy)
        shutil.copy2(original, copy, follow_symlinks=False)


def _included(top: str, ignored: Sequence[str]) -> Iterator[str]:
    """Gives the ignored paths that `.worktreeinclude` lists. It has the syntax of `.gitignore`."""
    if not os.path.isfile(f"{top}/{INCLUDE_FILE}"):
        return
    from pathspec import GitIgnoreSpec

    lines = Storage(top).read(INCLUDE_FILE).decode("utf-8-sig", errors="surrogateescape").splitlines()
    try:
        patterns = GitIgnoreSpec.from_lines(lines)
    except ValueError as error:
        raise RefusedError(f"{INCLUDE_FILE}: {error}; write it as a line of .gitignore") from None
    for path in (inner for outer in ignored for inner in contents(top, outer)):
        is_folder = os.path.isdir(f"{top}/{path}")
        is_worktree = os.path.isfile(f"{top}/{path}/.git")
        if patterns.match_file(f"{path}/" if is_folder else path) and not is_worktree and not path.endswith(LOCAL):
            yield path


def run_setup(workspace: Workspace, command: str, logs: Storage, options: RunOptions) -> None:
    checkouts = Checkouts(workspace.git)
    if reason := checkouts.reason_not_to_install(command, is_setup=True):
        raise SetupError(f"`setup` is not run: {reason}")
    # Several checkouts can be set up at once.
    name = log_path(f"setup {workspace.root}")
    logs.write(name, b"", durable=False)
    log = logs.path(name)
    options.tell(Outcome(_SETUP, STARTED, command, log))
    result = execute({"run": command}, workspace.root, log, options.cancel or Event(), checkouts.variables_for_setup())
    detail = f"exit {result.code} in {result.seconds:.1f}s"
    options.tell(Outcome(_SETUP, FAILED if result.code else PASSED, detail, log))
    if result.cancelled:
        raise RefusedError("cancelled")
    if result.code:
        raise SetupError(f"`setup` failed with {detail}; its output is in {log}, and ends:\n{tail(log, _SHOWN_LINES)}")


def _copy_dependencies(original_top: str, git: Git, folder: str, options: RunOptions) -> None:
    original, copy = f"{original_top}/{folder}", f"{git.top}/{folder}"
    if not os.path.isdir(os.path.dirname(copy)) or (os.path.lexists(copy) and not is_outdated_copy(original, copy)):
        return
    began = time.monotonic()
    options.tell(Outcome(_SETUP, STARTED, f"copying {folder}"))
    copy_dependencies(original, copy, [original_top, *Checkouts(git).others], git.top)
    options.tell(Outcome(_SETUP, PASSED, f"copied {folder} in {time.monotonic() - began:.1f}s"))


def copy_users_files(workspace: Workspace, original: Workspace, setup: str, options: RunOptions) -> list[str]:
    """Copies what the checkout needs from the user's `original`, and gives those paths. It overwrites none."""
    top, original_top = workspace.git.top, original.git.top
    ignored = ignored_paths(Git(original_top))
    wanted = list(_included(original_top, ignored))
    if not setup:
        wanted += [path for path in ignored if is_dependency_folder(f"{original_top}/{path}")]
    elif not chooses_its_environment(setup):
        # `setup` may install into the environment that is active, so that must be a copy.
        active = {os.path.realpath(folder) for folder in os.get_exec_path()}
        environments = (path for path in ignored if is_virtual_environment(f"{original_top}/{path}"))
        wanted += [path for path in environments if os.path.realpath(f"{original_top}/{path}/bin") in active]
    copied = []
    for path in dict.fromkeys(wanted):
        is_missing = not os.path.lexists(f"{top}/{path}")
        if is_dependency_folder(f"{original_top}/{path}"):
            _copy_dependencies(original_top, workspace.git, path, options)
        elif is_missing:
            copy_file(f"{original_top}/{path}", f"{top}/{path}")
        if is_missing and os.path.lexists(f"{top}/{path}"):
            copied.append(path)
    return copied
