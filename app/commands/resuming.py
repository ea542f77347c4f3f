"""`checkpoint` and `resume`."""

from argparse import ArgumentParser

from ...domain.checkpoints import TEXTS, checkpoints, resume, work_in_hand
from ...domain.checkpoints import Checkpoint as Saved
from ...domain.errors import GatedeckError, RefusedError
from ...domain.words import one_line, some
from ...widgets.marks import BAD, BOLD, BUSY, work_mark, work_note
from ..board_text import print_problems, state_span
from . import Command, add_holder

_VERBS = ("save", "list", "show")


def _heading(saved: Saved) -> str:
    stale = " (stale: the task has changed)" if saved.stale else ""
    task = f", task {saved.task}{stale}" if saved.task else ""
    return f"{saved.time[:16].replace('T', ' ')} UTC by {saved.by}{task}"


def checkpoint_text(saved: Saved) -> str:
    return "\n".join(
        [f"Checkpoint of {_heading(saved)}", *(f"  {key}: {text}" for key in TEXTS if (text := getattr(saved, key)))]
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
        for key in TEXTS:
            parser.add_argument(f"--{key}", default="", metavar="TEXT")
        add_holder(parser)

    def run(self) -> int:
        args, words = self.args, list(self.args.what)
        verb = words.pop(0) if words and words[0] in _VERBS else "save" if args.next else "list"
        if len(words) > 2:
            raise GatedeckError(f"unrecognized arguments: {' '.join(words[2:])}")
        target, task = next(iter(words), None), args.task or "".join(words[1:])
        if verb == "save":
            from ...domain.actions.checkpointing import checkpoint

            texts = {key: getattr(args, key) for key in TEXTS}
            record = checkpoint(self.workspace, target, task=task, actor=self.actor(), **texts)
            self.terminal.result(
                {"id": record.subject, "record": record.id}, f"Saved a checkpoint of {record.subject}."
            )
            return 0
        owner = work_in_hand(evaluation := self.workspace.evaluate(), target)
        found = [saved for saved in checkpoints(evaluation.scene(owner), owner.id) if task in ("", saved.task)]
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


class Resume(Command):
    examples = ("gatedeck resume", "gatedeck resume gift-notes --json")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("target", nargs="?", help="default: what is held in this checkout")

    def run(self) -> int:
        evaluation = self.workspace.evaluate()
        where = resume(evaluation, self.args.target)
        if self.terminal.as_json:
            self.terminal.json({"schema": 1, **where.as_json()})
        else:
            _, word, tone = work_mark(where.status)
            self.out.line(
                (where.status.id, BOLD),
                f"  {one_line(where.status.owner.title)}  ",
                (word, tone),
                f"  {work_note(where.status)}",
            )
            if where.checkpoint:
                self.out.line(checkpoint_text(where.checkpoint))
            if where.changed:
                self.out.line(f"Changed so far: {some(where.changed, 12)}")
            for blocker in where.blockers:
                self.out.line(("Blocked: ", BAD), blocker)
            self.out.table([(state_span(status.state), status.id, status.reason) for status in where.todo])
            if where.next:
                self.out.line("next: ", (where.next, BUSY))
        print_problems(self.terminal.err, evaluation.board.errors)
        return 2 if evaluation.board.errors else 0
