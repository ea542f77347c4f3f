"""The `launch` command."""

from __future__ import annotations

from argparse import ArgumentParser

from gatedeck.app.cli.command import Command
from gatedeck.app.cli.commands.work.isolate import print_preparation
from gatedeck.app.cli.launch_options import add_launch_options, launch_settings
from gatedeck.app.cli.render import state_span
from gatedeck.app.cli.run_progress import RunProgress
from gatedeck.app.cli.running_command import run_options
from gatedeck.domain import api
from gatedeck.domain.model.agents import DONE
from gatedeck.domain.text import shell_word
from gatedeck.widgets.symbols import BUSY, WARN


class Launch(Command):
    examples = (
        'gatedeck launch "Fix rounding in totals"',
        "gatedeck launch SHOP/routes --agent codex",
        "gatedeck launch routes --headless --permissions edits --wait",
    )

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("what", nargs="?", metavar="TARGET | TASK", help="default: the first part that is ready")
        add_launch_options(parser)
        parser.add_argument("--take-over", action="store_true", help="even if somebody else has claimed it")
        parser.add_argument("--wait", action="store_true", help="until it stops; exit 0 only if its gates are met")

    def _print(self, launched: api.Launched) -> None:
        agent, made = launched.launch.settings.agent, launched.isolation
        self.out.line(f"Launched {agent} on the branch {made.branch}, in {made.root}.")
        if not launched.tmux_session:
            self.out.line("It runs in the background. To watch it: ", ("gatedeck", BUSY))
        elif api.current_location().socket:
            self.out.line(f"Its tmux window is {made.branch}.")
        else:
            self.out.line("To see it: ", (f"tmux attach -t {shell_word(launched.tmux_session)}", BUSY))

    def run(self) -> int:
        args = self.args
        with RunProgress(self.terminal.err) as progress:
            launched = api.launch(
                self.workspace,
                args.what,
                settings=launch_settings(args),
                take_over=args.take_over,
                actor=self.actor(),
                options=run_options(progress),
            )
        launch, made = launched.launch, launched.isolation
        if not self.terminal.as_json:
            self._print(launched)
        print_preparation(self.terminal.err, made)
        if not launched.has_hooks:
            warning = f"Unless a plugin has them, {launch.settings.agent} has no hooks of gatedeck's here, so nothing"
            self.terminal.err.line((f"{warning} holds it; `gatedeck install {launch.settings.agent}` adds them.", WARN))
        shown: dict[str, object] = {"id": launch.id, "agent": launch.settings.agent, "work": launch.work}
        shown |= {"branch": made.branch, "root": made.root, "tmux_session": launched.tmux_session or None}
        if not args.wait:
            if self.terminal.as_json:
                self.terminal.result(shown)
            return 0
        self.out.stream.flush()
        agent = api.wait_until_stopped(api.Workspace(made.root), launch.id)
        is_done = agent.session.state == DONE
        note = agent.note or f"`gatedeck finish {shell_word(made.branch)}` merges it"
        self.terminal.result(agent.as_json() | shown | {"done": is_done}, state_span(agent.session.state), f"  {note}")
        return 0 if is_done else 1
