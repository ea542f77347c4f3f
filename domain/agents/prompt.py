"""Writes the first prompt of a launched agent."""

from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.model.launching.launch import Launch
from gatedeck.domain.reports.brief import brief
from gatedeck.domain.text import shell_word

_RULES = """\
## How to work
- This folder is a git worktree of your own, on the branch {branch}. Work only here. Do not merge or push the branch.
- When you have finished, run `{complete}`. Say that the work is done only if that exits 0.
- If you need a file that you may not change, run `gatedeck ask --allow PATH "why"`.
- For anything else that only a human can settle, run `gatedeck ask "..."`.
- After asking, do what you still can, and end your turn. The answer wakes you.
- Never skip, delete or weaken a test or a check to make it pass."""


def first_prompt(evaluation: Evaluation, launch: Launch) -> str:
    """It begins with a heading, so no program can take it for an option."""
    heading, _, rest = brief(evaluation, evaluation.owner(launch.work)).text.partition("\n")
    complete = "gatedeck complete" if launch.task else f"gatedeck complete {shell_word(launch.work)}"
    rules = _RULES.format(branch=evaluation.board.branch, complete=complete)
    return "\n\n".join(filter(None, (heading, launch.task, rest, rules)))
