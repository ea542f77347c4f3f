"""The repository's branches, and the one that work goes into."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from gatedeck.domain.digest import digest
from gatedeck.domain.git.client import BRANCHES, Git
from gatedeck.domain.git.tree import Tree
from gatedeck.domain.system.storage import Storage

DEVELOP = "develop"
_USUAL_NAMES = ("main", "master", "trunk", DEVELOP)


class Ref(NamedTuple):
    commit: str
    # The target of a symbolic ref, and the ref that a branch pulls from.
    points_to: str
    upstream: str


# `isolate` notes these under `branch.NAME` in git's configuration, where they follow a branch that is renamed.
FIRST_NAME = "gatedeck-name"
# A target has an id, which is its name, a space and a random word. The branches that go into it have that too.
TARGET_ID = "gatedeck-id"
ISOLATED_FROM = "gatedeck-target"
ISOLATED_FOR = "gatedeck-work"


class Branches:
    def __init__(self, git: Git, tree: Tree) -> None:
        self._git, self._tree = git, tree

    @cached_property
    def refs(self) -> dict[str, Ref]:
        rows = (row.split(" ") for row in self._git.run(*BRANCHES).splitlines())
        return {name: Ref(*rest) for name, *rest in rows}

    def remote_refs(self, name: str) -> list[str]:
        """Gives a branch's upstream, and the branch of that name on every remote, such as a fork's `upstream`."""
        found = [ref for ref in self.refs if ref.startswith("refs/remotes/") and ref.split("/", 3)[3:] == [name]]
        local = self.refs.get(f"refs/heads/{name}")
        if local and local.upstream.startswith("refs/remotes/") and local.upstream in self.refs:
            found.append(local.upstream)
        return list(dict.fromkeys(found))

    @cached_property
    def default_name(self) -> str:
        """The name of the default branch.

        It is empty if there are several branches and nothing says which one it is.
        """
        origin_head = self.refs.get("refs/remotes/origin/HEAD")
        declared = ""
        if origin_head:
            declared = origin_head.points_to.removeprefix("refs/remotes/origin/")
        usual = next(
            (name for name in _USUAL_NAMES if {f"refs/heads/{name}", f"refs/remotes/origin/{name}"} & self.refs.keys()),
            "",
        )
        # A clone of a checkout takes whatever branch was checked out there for the default one.
        if declared and not (usual and declared == self._tree.branch):
            return declared
        if usual:
            return usual
        local = self.local
        if len(local) < 2:
            return self._tree.branch
        configured = self._git.query("config", "init.defaultBranch") or ""
        return configured if configured in local else ""

    @cached_property
    def _settings(self) -> dict[str, str]:
        """Git's local settings for branches. It is empty if no branch was made by `isolate`."""
        content = Storage(self._git.layout.common_dir).read("config")
        if ISOLATED_FROM.encode() not in content:
            return {}

        def ask() -> dict[str, str]:
            rows = (row.partition("\n") for row in self._git.run("config", "--local", "--list", "-z").split("\0"))
            return {key: value for key, _, value in rows if key.startswith("branch.")}

        return self._tree.remembered(f"branch settings {digest(content.hex())[:24]}", ask)

    @property
    def local(self) -> dict[str, str]:
        """Each local branch's commit, by name."""
        heads = (name for name in self.refs if name.startswith("refs/heads/"))
        return {name.removeprefix("refs/heads/"): self.refs[name].commit for name in heads}

    def setting(self, branch: str, key: str) -> str:
        return self._settings.get(f"branch.{branch}.{key}", "")

    def with_setting(self, key: str, value: str) -> list[str]:
        if not value or value not in self._settings.values():
            return []
        return [branch for branch in self.local if self.setting(branch, key) == value]

    def first_name(self, branch: str) -> str:
        """Gives the name that the branch had when `isolate` first saw it. Records know it by that name."""
        return self.setting(branch, FIRST_NAME) or branch

    def current_name(self, first_name: str) -> str:
        renamed = self.with_setting(FIRST_NAME, first_name)
        if not renamed or first_name in renamed:
            return first_name
        return renamed[0]

    def isolated_from(self, branch: str) -> str:
        """Gives the branch that `isolate` made this one from; empty if it did not make it here."""
        target_id = self.setting(branch, ISOLATED_FROM)
        name, holders = target_id.partition(" ")[0], self.with_setting(TARGET_ID, target_id)
        # `git branch --copy` copies the id.
        if not holders or name in holders:
            return name
        return holders[0]

    def is_long_lived(self, branch: str) -> bool:
        """Whether other work goes into this branch, so that it must stay after a merge."""
        if branch in (self.default_name, *_USUAL_NAMES):
            return True
        return bool(self.with_setting(ISOLATED_FROM, self.setting(branch, TARGET_ID)))

    def target(self, name: str) -> "TargetBranch":
        local = self.refs.get(f"refs/heads/{name}")
        remotes = {ref: self.refs[ref].commit for ref in self.remote_refs(name)}
        is_checked_out = self._tree.branch == name and (bool(name) or not self.refs)
        if is_checked_out:
            return TargetBranch(name, self._tree.head, remotes, is_checked_out)
        return TargetBranch(name, local.commit if local else "", remotes, is_checked_out)


class TargetBranch(NamedTuple):
    """A branch that work goes into. `tip` is the local branch's commit, and `remotes` has each remote ref's."""

    name: str
    tip: str
    remotes: Mapping[str, str]
    is_checked_out: bool

    @property
    def commits(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.tip, *self.remotes.values()))))
