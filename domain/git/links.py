"""Finds the files that a scope's symbolic links lead to."""

from gatedeck.domain.git.tree import Tree
from gatedeck.domain.model.definitions import Glob, Globs
from gatedeck.domain.model.patterns import (
    exact_glob,
    folder_glob,
    is_anchored,
    literal_glob,
    matches,
    may_match_inside,
    with_submodules,
)
from gatedeck.domain.model.scope import Scope

# Linux gives up after as many, which ends a loop.
_MOST_LINKS = 40


def _follow(link: str, tree: Tree) -> tuple[list[str], str | None]:
    """Gives the links on the way from this one, and the path at the end; None for that if it is not in the tree."""
    passed: list[str] = []
    reached: list[str] = []
    remaining = link.split("/")
    while remaining:
        name = remaining.pop(0)
        path = "/".join([*reached, name])
        if name == "..":
            if not reached:
                return passed, None
            reached.pop()
        elif path in tree.links:
            passed.append(path)
            target = tree.link_target(path)
            if not target or target.startswith("/") or len(passed) > _MOST_LINKS:
                return passed, None
            remaining = [*target.split("/"), *remaining]
        elif name not in ("", "."):
            reached.append(name)
    return passed, "/".join(reached)


def _leads_to_folder(link: str, tree: Tree) -> bool:
    _, end = _follow(link, tree)
    return end is not None and (end in tree.submodules or not tree.entry(end))


def _patterns_for(link: str, tree: Tree) -> list[Glob]:
    passed, end = _follow(link, tree)
    globs = [exact_glob(path) for path in passed]
    if end is not None:
        globs += with_submodules((literal_glob(end) if end else folder_glob(""),), tree.submodules)
    return globs


def behind_links(scope: Scope, tree: Tree) -> Globs:
    """Gives patterns for what the scope's links lead to, and for what the links among those files lead to."""
    # A pattern that matches at any depth finds the files of a linked folder under their own paths.
    anchored = tuple(glob for glob in scope.paths if glob.negated or is_anchored(glob))
    due = []
    others = []
    for link in sorted(tree.links):
        if matches(scope.exclude_paths, link):
            continue
        if link in scope or (may_match_inside(anchored, link) and _leads_to_folder(link, tree)):
            due.append(link)
        else:
            others.append(link)
    found: list[Glob] = []
    while due:
        globs = [glob for link in due for glob in _patterns_for(link, tree)]
        found += globs
        due = [link for link in others if matches(globs, link)]
        others = [link for link in others if link not in due]
    return tuple(glob._replace(origin="behind a link") for glob in dict.fromkeys(found))
