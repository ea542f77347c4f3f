"""Finds, ahead of a merge, the branches that conflict with their target or with each other."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import combinations

from gatedeck.domain.digest import digest
from gatedeck.domain.errors import GitError
from gatedeck.domain.git.branches import ISOLATED_FROM
from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.model.board import Conflict
from gatedeck.domain.system.cache import Memo

_MOST_REMEMBERED_MERGES = 2000


def _branches_at_work(checkout: Checkout, checked_out: Iterable[str]) -> dict[str, str]:
    """Gives the branches that are checked out or isolated, each with its target."""
    branches = checkout.branches
    local, checked_out = branches.local, {checkout.tree.branch, *checked_out}
    targets = {}
    for name in local:
        if name in checked_out or branches.setting(name, ISOLATED_FROM):
            into = branches.isolated_from(name) or checkout.default_branch.name
            if into != name and into in local and not branches.is_long_lived(name):
                targets[name] = into
    return targets


def _work_out(checkout: Checkout, targets: Mapping[str, str], memo: Memo) -> Iterator[Conflict]:
    from tempfile import TemporaryDirectory

    from gatedeck.domain.git.merge import Merger

    git, tips = checkout.git, checkout.branches.local
    # A look writes nothing under `.git`.
    with TemporaryDirectory(prefix="gatedeck-") as scratch:
        objects = json.dumps(f"{git.layout.common_dir}/objects", ensure_ascii=False)
        merger = Merger(git, env={"GIT_OBJECT_DIRECTORY": scratch, "GIT_ALTERNATE_OBJECT_DIRECTORIES": objects})

        def merge(one: str, other: str) -> tuple[list[str], list[str]]:
            """Gives the paths that conflict, and those that the merge changes."""
            key = f"{tips[one]} {tips[other]}"
            if memo.get(key) is None:
                tree, conflicts = merger.merge(tips[one], tips[other])
                memo.put(key, (conflicts, merger.changed_paths(tips[one], tree)))
            conflicts, changed = memo.get(key)
            return list(conflicts), changed

        brought = {}
        for name, into in targets.items():
            # Unrelated histories cannot be merged, and neither can anything by a git that is too old.
            with suppress(GitError):
                conflicts, changed = merge(into, name)
                brought[name] = set(changed)
                if conflicts:
                    yield Conflict(name, into, conflicts, is_with_target=True)
        for one, other in combinations(brought, 2):
            shared = brought[one] & brought[other]
            if shared and targets[one] == targets[other]:
                with suppress(GitError):
                    if conflicts := [path for path in merge(one, other)[0] if path in shared]:
                        yield Conflict(one, other, conflicts)


def find_conflicts(checkout: Checkout, checked_out: Iterable[str]) -> list[Conflict]:
    """Compares commits, so it does not see uncommitted work. `checked_out` has the other worktrees' branches."""
    targets = _branches_at_work(checkout, checked_out)
    if not targets:
        return []
    tips = checkout.branches.local
    key = digest([(name, tips[name], into, tips[into]) for name, into in targets.items()])
    known = checkout.cache.get("conflicts", key)
    if known is None:
        memo = Memo(checkout.cache, "trial-merges")
        memo.keep_last(_MOST_REMEMBERED_MERGES)
        known = list(_work_out(checkout, targets, memo))
        memo.save()
        checkout.cache.put("conflicts", key, known)
    return [Conflict(*row) for row in known]
