"""Checks out a commit in a temporary repository."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from gatedeck.domain.workspace import Workspace


@contextmanager
def clean_checkout(workspace: Workspace, commit: str) -> Iterator[Workspace]:
    """Gives a workspace at the commit. Its temporary repository shares this one's objects and has its branches."""
    git, layout = workspace.git, workspace.git.layout
    with TemporaryDirectory(prefix="gatedeck-", ignore_cleanup_errors=True) as folder:
        top = Workspace(os.path.realpath(folder))
        algorithm = git.run("rev-parse", "--show-object-format").strip()
        top.git.run(
            "init", "--quiet", "--template=", "--initial-branch=gatedeck-verify", f"--object-format={algorithm}"
        )
        top.storage.write(".git/objects/info/alternates", os.fsencode(f"{layout.common_dir}/objects\n"))
        if os.path.exists(f"{layout.common_dir}/shallow"):
            shutil.copy(f"{layout.common_dir}/shallow", f"{folder}/.git")
        refs = git.run(
            "for-each-ref", "--format=create %(refname) %(objectname)", "refs/heads", "refs/remotes", "refs/tags"
        )
        top.git.run("update-ref", "--stdin", stdin=os.fsencode(refs))
        top.git.run("checkout", "--quiet", "--detach", commit)
        root = os.path.normpath(f"{top.root}/{layout.prefix}")
        os.makedirs(root, exist_ok=True)
        yield Workspace(root)
