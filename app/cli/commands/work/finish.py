"""The `finish` command."""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Sequence

from gatedeck.app.cli.command import add_confirmation
from gatedeck.app.cli.render import exit_code, print_unmet
from gatedeck.app.cli.run_progress import RunProgress
from gatedeck.app.cli.running_command import RunningCommand, add_verify, run_json
from gatedeck.domain import api
from gatedeck.domain.model.records import PROMPT
from gatedeck.domain.text import join_first
from gatedeck.widgets.symbols import BAD


def _exit_code(result: api.FinishResult) -> int:
    if result.error:
        return result.error.exit_code
    return 0 if result.summary else max(1, exit_code(result.board))


def _not_merged(result: api.FinishResult) -> str:
    if result.told:
        return f"Nothing is merged. {result.told} is told to fix that; finish again when it is done."
    if any(status.gate.command for status in result.board.unmet) and result.into != result.branch:
        return f"Nothing is merged. To work on the merged files, merge {result.into} into {result.branch}."
    return "Nothing is merged."


def _as_json(result: api.FinishResult) -> dict[str, object]:
    facts = {"finished": bool(result.summary), "merge": result.merge or None, "branch": result.branch}
    facts["pull_request"] = result.pull_request or None
    return run_json(result.outcomes, result.board) | facts | {"done": bool(result.summary)}


class Finish(RunningCommand):
    examples = (
        "gatedeck finish gift-notes",
        "gatedeck finish SHOP/routes --pr",
        "gatedeck finish models routes docs",
    )

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("targets", nargs="*", metavar="TARGET", help="a mission, a sub-mission or a branch")
        parser.add_argument("--into", default="", metavar="BRANCH", help="default: where it was isolated from")
        parser.add_argument("--commit", default="", metavar="MESSAGE", help="commit the uncommitted work first")
        parser.add_argument("--keep", action="store_true", help="keep the branch and its worktree")
        parser.add_argument("--pr", action="store_true", help="push the branch, and open or update a pull request")
        add_verify(parser)
        add_confirmation(parser, "as a human, merge it with its accepted risks")
        RunningCommand.arguments(parser)

    def _attempt(self, names: Sequence[str | None], channel: str = "command") -> list[api.FinishResult]:
        choices = {key: getattr(self.args, key) for key in ("into", "verify", "commit", "keep", "pr")}
        with RunProgress(self.terminal.err) as progress:
            actor, options = self.actor(channel), self.options(progress)
            return api.finish_all(
                self.workspace, names, with_risks=self.args.confirm, actor=actor, options=options, **choices
            )

    def _finish_one(self, name: str | None) -> api.FinishResult:
        """Asks the user where that is all that the work lacks."""
        [result] = self._attempt([name])
        if isinstance(result.error, api.UncommittedError) and self.terminal.can_ask and not self.args.commit:
            question = f"Not committed: {join_first(result.error.paths, 5)}. A message to commit it with, or nothing:"
            self.args.commit = self.terminal.ask(question)
            if self.args.commit:
                [result] = self._attempt([name])
        if isinstance(result.error, api.RiskError) and self.terminal.can_ask:
            self.terminal.confirm(f"{result.error.cause}. Finish it all the same?")
            self.args.confirm = True
            [result] = self._attempt([name], PROMPT)
        if result.error:
            raise result.error
        return result

    def _print(self, result: api.FinishResult) -> None:
        if result.error:
            self.out.line((f"{result.branch} is not merged", BAD), f": {result.error}")
        elif result.summary:
            self.out.line(result.summary)
        else:
            self.out.line((f"{result.branch} is not merged", BAD), ":")
            print_unmet(self.out, result.board)

    def run(self) -> int:
        names = self.args.targets
        if len(names) > 1:
            return self._run_queue(names)
        result = self._finish_one(names[0] if names else None)
        self.show_failures(result.outcomes)
        if self.terminal.as_json:
            self.terminal.json(_as_json(result))
            return _exit_code(result)
        if result.board.gates or not result.summary:
            print_unmet(self.out, result.board)
        self.out.line(result.summary or _not_merged(result))
        return _exit_code(result)

    def _run_queue(self, names: Sequence[str]) -> int:
        results = self._attempt(names)
        for result in results:
            self.show_failures(result.outcomes)
            if not self.terminal.as_json:
                self._print(result)
        if self.terminal.as_json:
            each = [_as_json(result) | {"error": result.error and str(result.error)} for result in results]
            self.terminal.json({"finished": all(result.summary for result in results), "results": each})
        return max(map(_exit_code, results))
