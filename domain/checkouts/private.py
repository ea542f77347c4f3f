"""Private checkouts, in which gatedeck tries files that are not the user's, such as the result of a merge.

Each shares the repository's objects, branches, remotes and settings, as a linked worktree does, but git does not list
it. They are in the user's cache folder, because tools look for dependencies in the folders above a project, and skip
those under `.git`. Installed dependencies stay in them between uses.
"""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from tempfile import TemporaryDirectory

from gatedeck.domain.checkouts.ignored import ignored_paths, is_dependency_folder, is_made_by_a_tool, is_tagged_cache
from gatedeck.domain.checkouts.own_code import Checkouts
from gatedeck.domain.checkouts.prepare import copy_users_files, run_setup
from gatedeck.domain.checkouts.submodules import check_out_submodules
from gatedeck.domain.digest import digest
from gatedeck.domain.errors import GitError
from gatedeck.domain.git.client import NO_HOOKS, Git
from gatedeck.domain.model.paths import LOCAL, STATE
from gatedeck.domain.model.run_options import RunOptions
from gatedeck.domain.system.logs import log_path
from gatedeck.domain.system.run_locks import lock_file
from gatedeck.domain.system.storage import Storage
from gatedeck.domain.text import join_first
from gatedeck.domain.workspace import Workspace

_SETTINGS = (NO_HOOKS, "submodule.recurse=false", "core.sparseCheckout=false", "core.logAllRefUpdates=false")
_REPOSITORY_FILE = "repository"
# A `setup` that only installs dependencies is run again only when its inputs change. This file has their digest.
_INSTALLED_FILE = "installed"
_INSTALLER = (
    r"(uv sync|poetry install|pdm (install|sync)|(npm|pnpm|yarn|bun) (ci|install)|go mod download|cargo fetch"
    r"|python[\d.]* -m venv|uv venv|git submodule update|cd"
    r"|\S*(pip3?|python[\d.]* -m pip|uv pip) install(?![^&]*(?<!-e) ['\"]?\.))"
    r"(?![^&]*--no-editable)[^&;|\n]*"
)
_ONLY_INSTALLERS = rf"\(?{_INSTALLER}(&& \(?{_INSTALLER})*"
_NOT_FOR_INSTALLERS = r"(?<!setup)(?<!build)\.(pyi?|[cm]?[jt]sx?|go|md|rst|snap)$|(^|/)\.mission/"


def _remove(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path, ignore_errors=True)
    elif os.path.lexists(path):
        os.unlink(path)


def _stays(path: str) -> bool:
    return is_dependency_folder(path) or is_tagged_cache(path) or path.endswith(".egg-info")


class PrivateCheckout:
    def __init__(self, workspace: Workspace, folder: str, *, is_cold: bool) -> None:
        self._user, self._folder, self._is_cold = workspace, folder, is_cold
        self._git_dir = f"{folder}/git"
        # Some tools name things after the project's folder.
        self._top = f"{folder}/files/{_repository_name(workspace.git)}"
        self._git = Git(self._top, *_SETTINGS)
        self.root = os.path.normpath(f"{self._top}/{workspace.git.layout.prefix}")

    def _create(self) -> None:
        common_dir = self._user.git.layout.common_dir
        _remove(self._folder)
        os.makedirs(self._top)
        os.makedirs(self._git_dir)
        if os.path.isdir(f"{common_dir}/reftable"):
            os.mkdir(f"{self._git_dir}/reftable")
        files = {"HEAD": "ref: refs/heads/gatedeck-private", "commondir": common_dir, "gitdir": f"{self._top}/.git"}
        for name, line in files.items():
            Storage(self._git_dir).write(name, os.fsencode(f"{line}\n"), durable=False)
        Storage(self._top).write(".git", os.fsencode(f"gitdir: {self._git_dir}\n"), durable=False)

    def _reset(self, commit: str) -> None:
        self._git.run("checkout", "--quiet", "--force", "--detach", commit)
        # Git can exit 0 although it could not get a file's content.
        if missing := self._git.run("ls-files", "-z", "--deleted").split("\0")[:-1]:
            raise GitError(f"this clone cannot get {join_first(missing)} of {commit[:12]}; see that its remote answers")
        self._git.run("clean", "-ffdq")
        # What an earlier commit's build left behind could make this one's checks pass.
        for path in ignored_paths(self._git):
            full = f"{self._top}/{path}"
            if not (_stays(full) or path.endswith(LOCAL)):
                _remove(full)
        _remove(f"{self.root}/{STATE}")

    def check_out(self, commit: str, *, stands_for: str = "") -> Workspace:
        """Gives the workspace at this commit, with its submodules. It is not prepared for running commands yet."""
        is_warm = os.path.isfile(f"{self._top}/.git")
        if not is_warm:
            self._create()
        try:
            self._reset(commit)
        except GitError:
            if not is_warm:
                raise
            # A kill can leave a lock behind, and `git gc` can remove the commit that was last checked out here.
            self._create()
            self._reset(commit)
        os.makedirs(self.root, exist_ok=True)
        if os.path.exists(f"{self._top}/.gitmodules"):
            check_out_submodules(self._top, Checkouts(self._git).others, force=True)
        return Workspace(self.root, stands_for=stands_for)

    def _inputs_of_installers(self, setup: str) -> bytes:
        """Digests all that could change what package installers do: every file but scripts, tests and documents."""
        self._git.run("add", "--all")
        rows = self._git.run("ls-files", "-z", "--stage").split("\0")
        paths = ((row, row.partition("\t")[2]) for row in rows)
        return digest(setup, [row for row, path in paths if not re.search(_NOT_FOR_INSTALLERS, path)]).encode()

    def prepare(self, setup: str, options: RunOptions, original: Workspace | None = None) -> None:
        """Makes the files that are checked out ready for commands, as `isolate` makes a worktree ready."""
        workspace, storage = Workspace(self.root), Storage(self._git_dir)
        original = original or self._user
        copied = [] if self._is_cold else copy_users_files(workspace, original, setup, options)
        if not setup:
            for path in ignored_paths(self._git):
                if is_dependency_folder(f"{self._top}/{path}") and not os.path.exists(f"{original.git.top}/{path}"):
                    _remove(f"{self._top}/{path}")
            return
        inputs = self._inputs_of_installers(setup)
        if storage.content(_INSTALLED_FILE) == inputs:
            return
        storage.remove(_INSTALLED_FILE)
        run_setup(workspace, setup, self._user.storage, options)
        # An installer can rewrite a file, such as a lock file. The index has them all as they were.
        if rewritten := self._git.run("ls-files", "-z", "--modified"):
            self._git.run("checkout-index", "--force", "--index", "-z", "--stdin", stdin=os.fsencode(rewritten))
        outputs = self._git.run("ls-files", "-z", "--others", "--exclude-standard", "--directory").split("\0")[:-1]
        outputs += [path for path in ignored_paths(self._git) if path not in copied]
        has_built = any(not is_made_by_a_tool(f"{self._top}/{path}".removesuffix("/")) for path in outputs)
        if re.fullmatch(_ONLY_INSTALLERS, setup) and not has_built:
            storage.write(_INSTALLED_FILE, inputs, durable=False)

    def keep_log(self, log: str, name: str) -> str:
        """Copies a log to the user's checkout, since the next use of this one removes it. Gives the copy's path."""
        if not os.path.exists(log):
            return ""
        return str(shutil.copy(log, self._user.storage.prepare(log_path(name))))


def _repository_name(git: Git) -> str:
    return os.path.basename(git.layout.common_dir.removesuffix("/.git")) or "project"


def _all_repositories() -> str:
    cache = os.environ.get("XDG_CACHE_HOME", "")
    if not os.path.isabs(cache):
        cache = os.path.expanduser("~/.cache")
    return os.path.realpath(f"{cache}/gatedeck/checkouts")


def _remove_those_of_deleted_repositories(parent: str) -> None:
    for name in os.listdir(parent):
        with suppress(OSError):
            if not os.path.exists(Storage(f"{parent}/{name}").read(_REPOSITORY_FILE)):
                _remove(f"{parent}/{name}")


def _lock_a_free_folder(git: Git, locks: ExitStack) -> str:
    parent, common_dir = _all_repositories(), git.layout.common_dir
    # They hold copies of files such as `.env`.
    os.makedirs(parent, mode=0o700, exist_ok=True)
    _remove_those_of_deleted_repositories(parent)
    storage = Storage(f"{parent}/{_repository_name(git)}-{digest(common_dir)[:12]}")
    storage.write(_REPOSITORY_FILE, os.fsencode(common_dir), durable=False)
    for number in count(1):
        with suppress(BlockingIOError):
            locks.enter_context(lock_file(storage.path(f"{number}.lock"), wait=False))
            break
    return storage.path(str(number))


@contextmanager
def private_checkout(workspace: Workspace, *, cold: bool = False) -> Iterator[PrivateCheckout]:
    """Reserves a private checkout. A `cold` one is new, gets none of the user's files, and is removed afterwards."""
    with ExitStack() as stack:
        folder = ""
        if not cold:
            # An agent's sandbox may not write to the cache folder.
            with suppress(OSError):
                folder = _lock_a_free_folder(workspace.git, stack)
        if not folder:
            temporary = stack.enter_context(TemporaryDirectory(prefix="gatedeck-", ignore_cleanup_errors=True))
            folder = f"{os.path.realpath(temporary)}/checkout"
        yield PrivateCheckout(workspace, folder, is_cold=cold)
