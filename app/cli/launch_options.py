"""The options that `launch` and `autopilot` share."""

from argparse import ArgumentParser, Namespace

from gatedeck.domain.model.launching.launch import DEFAULT, PERMISSIONS, LaunchSettings


def add_launch_options(parser: ArgumentParser) -> None:
    parser.add_argument("--agent", default="", metavar="NAME", help="default: `agent` in gatedeck.yaml")
    parser.add_argument("--headless", action="store_true", help="in the background, with no tmux window")
    parser.add_argument(
        "--permissions",
        choices=PERMISSIONS,
        default=DEFAULT,
        help="what it may do without asking; default: what its own settings say",
    )
    parser.add_argument("--trust", action="store_true", help="waive its questions about the folder and the hooks")
    parser.add_argument(
        "--agent-arg", action="append", default=[], metavar="ARG", help="for its program, as in --agent-arg=--model=x"
    )


def launch_settings(args: Namespace) -> LaunchSettings:
    return LaunchSettings(args.agent, args.headless, args.permissions, args.trust, args.agent_arg)
