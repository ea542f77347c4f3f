"""Hands a merge of the target to the agent whose branch it is, and concludes that merge once the agent has."""

import os
import re
from collections.abc import Sequence

from gatedeck.domain.git.client import NO_HOOKS, Git
from gatedeck.domain.system.storage import lstat
from gatedeck.domain.text import join_first, shell_word

_MARKERS = rb"(?m)^(<{7}|>{7})( |\r?$)"
# The user's own settings must neither stash the agent's files nor decide the conflict.
_PLAIN_MERGE = ("merge.autoStash=false", "merge.ff=true", "rerere.enabled=false", "submodule.recurse=false")


def _merge_head(git: Git) -> os.stat_result | None:
    return lstat(f"{git.layout.git_dir}/MERGE_HEAD")


def merge_target(git: Git, target: str) -> bool:
    """Merges the target into the checked-out branch, and leaves any conflict in the files. False if git refuses."""
    branch = git.query("branch", "--show-current")
    plain = Git(git.root, NO_HOOKS, *_PLAIN_MERGE, f"branch.{branch}.mergeOptions=")
    merged = plain.query(
        "merge", "--no-edit", "--no-overwrite-ignore", f"--message=Merge {target}", f"refs/heads/{target}"
    )
    return merged is not None or _merge_head(git) is not None


def conflict_message(git: Git, target: str, paths: Sequence[str], *, can_begin: bool) -> str:
    """With `can_begin`, it begins the merge for the agent, whose sandbox may keep it from that."""
    if git.is_ancestor(f"refs/heads/{target}", "HEAD"):
        return f"conflict markers are left in {join_first(paths, 20)}. Resolve them, and keep what both sides meant."
    opening = f"your branch conflicts with {target} in {join_first(paths, 20)}."
    closing = "Keep what both sides meant, and see that your gates still pass."
    if can_begin and merge_target(git, target):
        return f"{opening} The merge is begun: resolve the conflict in those files, and do not abort it. {closing}"
    return f"{opening} Run `git merge {shell_word(target)}`, resolve the conflict, and commit. {closing}"


def has_markers(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return bool(re.search(_MARKERS, file.read()))


def _is_unresolved(path: str, began: os.stat_result) -> bool:
    # Git marks no conflict in a binary file, or in one that the other side has deleted.
    found = lstat(path)
    return has_markers(path) or (found is not None and found.st_ctime_ns <= began.st_ctime_ns)


def _conclude_merge(git: Git) -> list[str]:
    """Commits a merge that is under way, if each of its conflicts is resolved. Gives the files in which one is not."""
    began = _merge_head(git)
    if began is None:
        return []
    top = Git(git.top, NO_HOOKS)
    unmerged = top.run("diff", "--name-only", "-z", "--diff-filter=U").split("\0")[:-1]
    if unresolved := [path for path in unmerged if _is_unresolved(f"{top.root}/{path}", began)]:
        return unresolved
    top.run("update-index", "--add", "--remove", "-z", "--stdin", stdin=b"\0".join(map(os.fsencode, [*unmerged, ""])))
    top.run("commit", "--quiet", "--no-edit", "--cleanup=strip")
    return []


def _has_taken_in(git: Git, ref: str) -> bool:
    """Whether the branch has merged its target, or was rebased. Elsewhere, a marker is a file's own text."""
    rows = [row.split() for row in git.run("rev-list", "--parents", f"{ref}..HEAD", "--").splitlines()]
    own = {row[0] for row in rows}
    if any(parent not in own for row in rows for parent in row[2:]):
        return True
    steps = git.query("reflog", "show", "--format=%gs", "HEAD", "--") or ""
    return bool(re.search(r"(?m)^(rebase|cherry-pick|commit \(cherry-pick\)|pull)", steps))


def unresolved_files(git: Git, target: str) -> list[str]:
    """Concludes a merge if it can. Gives the files that still have a conflict, also if the agent has committed them."""
    if unresolved := _conclude_merge(git):
        return unresolved
    top, ref = Git(git.top), f"refs/heads/{target}"
    if not (top.resolve(ref) and _has_taken_in(top, ref)):
        return []
    listed = top.run("diff", "--name-only", "-z", "-G^(<<<<<<<|>>>>>>>) ", "--merge-base", ref, "--").split("\0")[:-1]
    return [path for path in listed if has_markers(f"{top.root}/{path}")]
