"""The commands. Each is a class in one of these modules, which is imported only when it is the one asked for."""

from abc import ABC, abstractmethod
from argparse import ArgumentParser, Namespace
from functools import cached_property
from typing import TYPE_CHECKING

from ...domain.workspace import Workspace
from ...widgets.marks import WARN
from ..terminal import Terminal

if TYPE_CHECKING:
    from ...domain.actor import Actor
    from ...domain.evaluation import Evaluation
    from ...domain.model import Gate

# For each job, its commands: name, module, and what it does.
GROUPS = {
    "Look (these run nothing and change nothing)": (
        ("status", "looking", "the whole board"),
        ("check", "looking", "only what is unmet, each with the command that meets it"),
        ("why", "explaining", "a gate's definition, scope, changes and past results"),
        ("validate", "explaining", "problems in definitions and records"),
        ("plan", "planning", "order, levels, critical path and overlaps"),
        ("next", "looking", "what is ready to start; --claim takes it"),
        ("history", "history", "runs, decisions and revisions, newest first"),
        ("context", "briefing", "an agent's brief, within a size"),
        ("resume", "resuming", "where work stood, and what blocks it"),
        ("doctor", "upkeep", "whether this machine and checkout are set up"),
        ("report", "reporting", "the evidence for a pull request, as Markdown or HTML"),
    ),
    "Set up": (
        ("demo", "setting_up", "open a sample project in a temporary folder"),
        ("init", "setting_up", "draft mission.yaml from the project's own checks"),
        ("add", "setting_up", "add a sub-mission"),
        ("bind", "setting_up", "give a criterion in prose a gate"),
        ("completion", "completion", "the code that completes commands and ids in your shell"),
        ("schema", "briefing", "the JSON Schema of a format, for editors"),
    ),
    "Work": (
        ("start", "claiming", "claim a mission or sub-mission"),
        ("release", "claiming", "give a claim back"),
        ("isolate", "shipping", "move work onto a branch, or into a worktree"),
        ("checkpoint", "resuming", "save, list or show where work stands"),
        ("baseline", "claiming", "freeze the metrics' values before the work"),
        ("run", "running", "run the unmet command gates"),
        ("evidence", "deciding", "answer a judgment"),
        ("review", "reviewing", "give a verdict on what the work changed"),
        ("sync", "reviewing", "publish a change's delta specs"),
        ("complete", "running", "run what is unmet, and close the work if nothing remains"),
        ("finish", "shipping", "verify the merged result, then merge and close"),
    ),
    "Decide (for humans)": (
        ("approve", "deciding", "approve a plan"),
        ("reject", "deciding", "reject a plan or a judgment, or withdraw an accepted risk"),
        ("accept-risk", "deciding", "go on despite an unmet gate"),
    ),
    "Keep the record": (
        ("decide", "deciding", "draft a decision record (MDR); accept, supersede or deprecate one"),
        ("record", "remembering", "add a revision to mission-history.yaml"),
        ("snapshot", "remembering", "keep a copy of the contract"),
        ("backfill-commits", "remembering", "find the commits of revisions that name none"),
        ("prune", "upkeep", "remove superseded runs and old logs"),
        ("architecture", "briefing", "draft the module registry, or compare it with a revision"),
    ),
    "Agents and CI": (
        ("install", "installing", "set up the hooks and skills of an agent, or git's hook"),
        ("uninstall", "installing", "take them out again"),
        ("agents", "supervising", "each agent's state, and all that needs you"),
        ("ask", "supervising", "put a question to the human"),
        ("answer", "supervising", "answer an agent's question"),
        ("pause", "supervising", "stop holding and refusing agents, or begin again"),
        ("hook", "hook", "answer one of an agent's hooks"),
        ("export", "briefing", "write the contract where agents read their rules"),
        ("verify", "shipping", "judge a branch against its base, trusting no recorded run"),
    ),
}


class Command(ABC):
    examples: tuple[str, ...] = ()

    def __init__(self, args: Namespace, terminal: Terminal) -> None:
        self.args, self.terminal, self.out = args, terminal, terminal.out

    @staticmethod  # noqa: B027
    def arguments(parser: ArgumentParser) -> None:
        """Adds the command's own."""

    @abstractmethod
    def run(self) -> int:
        """Gives the exit code."""

    @cached_property
    def workspace(self) -> Workspace:
        return Workspace.open(self.args.directory)

    def actor(self, channel: str = "command") -> "Actor":
        from ...domain.actor import Actor

        actor = Actor.here(self.workspace.git, channel, getattr(self.args, "holder", None))
        return actor._replace(key=getattr(self.args, "key", ""))

    def warn_if_elsewhere(self, evaluation: "Evaluation", gate: "Gate") -> None:
        from ...domain.whereabouts import absence

        scene = evaluation.scene(gate)
        if (
            scene.mission.id
            and scene.elsewhere
            and not scene.progress(gate.owner).done
            and (where := absence(scene, gate.owner))
        ):
            self.terminal.err.line(
                (f"{gate.owner} is {where}. This is about this checkout; -C DIR chooses another.", WARN)
            )


def add_holder(parser: ArgumentParser) -> None:
    parser.add_argument("--as", dest="holder", metavar="NAME", help="the name to put on the record")


def add_confirmation(parser: ArgumentParser, meaning: str = "do not ask first") -> None:
    parser.add_argument("--confirm", action="store_true", help=meaning)
    parser.add_argument(
        "--key", default="", metavar="FILE", help="the SSH key to sign with, where reviewers are listed"
    )
