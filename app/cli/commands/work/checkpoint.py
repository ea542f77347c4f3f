"""The `checkpoint` command."""

from __future__ import annotations

from argparse import ArgumentParser

from gatedeck.app.cli.command import Command, add_holder
from gatedeck.domain import api
from gatedeck.domain.errors import GatedeckError, RefusedError
from gatedeck.domain.model.views import Checkpoint as Saved
from gatedeck.domain.text import one_line

_VERBS = ("save", "list", "show")


def _heading(saved: Saved) -> str:
    heading = f"{saved.time[:16].replace('T', ' ')} UTC by {saved.by}"
    if saved.task:
        heading += f", task {saved.task}"
        if saved.stale:
            heading += " (stale: the task has changed)"
    return heading


def checkpoint_text(saved: Saved) -> str:
    return "\n".join(
        [
            f"Checkpoint of {_heading(saved)}",
            *(f"  {key}: {text}" for key in api.CHECKPOINT_TEXTS if (text := getattr(saved, key))),
        ]
    )


class Checkpoint(Command):
    examples = (
        'gatedeck checkpoint save gift-notes --task 1.2 --next "Add the note to the slip"',
        "gatedeck checkpoint list gift-notes",
        "gatedeck checkpoint show gift-notes 1.2",
    )

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("what", nargs="*", metavar="save|list|show [TARGET] [TASK]")
        parser.add_argument("--task", default="", metavar="ID", help="the task's number")
        for key in api.CHECKPOINT_TEXTS:
            parser.add_argument(f"--{key}", default="", metavar="TEXT")
        add_holder(parser)

    def run(self) -> int:
        args = self.args
        words = list(args.what)
        if words and words[0] in _VERBS:
            verb = words.pop(0)
        elif args.next:
            verb = "save"
        else:
            verb = "list"
        if len(words) > 2:
            raise GatedeckError(f"unrecognized arguments: {' '.join(words[2:])}")
        target = words[0] if words else None
        task = args.task
        if not task and len(words) == 2:
            task = words[1]
        if verb == "save":
            texts = {key: getattr(args, key) for key in api.CHECKPOINT_TEXTS}
            record = api.checkpoint(self.workspace, target, task=task, actor=self.actor(), **texts)
            self.terminal.result(
                {"id": record.subject, "record": record.id}, f"Saved a checkpoint of {record.subject}."
            )
            return 0
        owner, every = api.saved_checkpoints(self.workspace, target)
        found = [saved for saved in every if task in ("", saved.task)]
        if verb == "list":
            lines = "\n".join(f"{_heading(saved)}: {one_line(saved.next)}" for saved in found)
            self.terminal.result(
                {"checkpoints": [saved._asdict() for saved in found]}, lines or "There is no checkpoint."
            )
        elif found:
            self.terminal.result(found[0]._asdict(), checkpoint_text(found[0]))
        else:
            raise RefusedError(f"{owner.id} has no such checkpoint")
        return 0
