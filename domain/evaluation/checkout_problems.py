"""Finds the states of a checkout in which no work can be called done, whatever its gates say."""

from collections.abc import Iterator

from gatedeck.domain.model.definitions import Problem
from gatedeck.domain.text import join_first
from gatedeck.domain.work.inputs import Inputs


def checkout_problems(inputs: Inputs) -> Iterator[Problem]:
    tree = inputs.checkout.tree
    # A record that is not on disk may be a rejection or a failure.
    if tree.sparse.has(".mission"):
        message = "the sparse checkout leaves out files of this folder, which has the records"
        yield Problem("error", ".mission", None, message, "run `git sparse-checkout add .mission`")
    # The change may have removed a gate or a fence that the base has.
    if inputs.base.is_unfetched:
        yield Problem("error", ".", None, f"cannot tell what changed: {inputs.base.name}")
    if tree.unmerged:
        yield Problem(
            "error",
            ".",
            None,
            f"git has unresolved conflicts in {join_first(tree.unmerged)}",
            "resolve and `git add` them",
        )
