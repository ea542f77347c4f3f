"""An agent's brief: what is most useful first, within a size, and saying what it left out."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.history.decisions import read_decisions
from gatedeck.domain.model.board import CLOSED, GateStatus
from gatedeck.domain.model.definitions import Mission, Owner
from gatedeck.domain.model.paths import DECISIONS
from gatedeck.domain.reports.checkpoints import checkpoints
from gatedeck.domain.sources.mission_spec.documents import registries
from gatedeck.domain.sources.mission_spec.format import API, ARCHITECTURE, TRACES
from gatedeck.domain.text import one_line, pluralize, shell_word
from gatedeck.domain.work.scope_rules import fence_in_words

DEFAULT_BUDGET = 7900
SMALLEST_BUDGET = 400
_LONGEST_LINE = 320


class Part(NamedTuple):
    """`share` is how much of the budget it gets before any part gets more. `more` says where the rest is."""

    title: str
    lines: Sequence[str]
    share: float
    more: str


class Brief(NamedTuple):
    text: str
    left_out: dict[str, int]


def fit(heading: str, parts: Sequence[Part], budget: int) -> Brief:
    parts = [part for part in parts if part.lines]
    taken = dict.fromkeys((part.title for part in parts), 0)

    def render() -> Brief:
        blocks = [heading, *(f"## {p.title}\n" + "\n".join(p.lines[: taken[p.title]]) for p in parts if taken[p.title])]
        cut = {p.title: len(p.lines) - taken[p.title] for p in parts if taken[p.title] < len(p.lines)}
        notes = [f"{p.title}, {pluralize(cut[p.title], 'line')} ({p.more})" for p in parts if p.title in cut]
        note = one_line("Left out to fit: " + "; ".join(notes) + ".", budget // 3)
        return Brief("\n\n".join([*blocks, *([note] if cut else ())]), cut)

    # What is left out only shrinks as lines go in, so its note needs no more room than it has now.
    room = budget - len(render().text)
    for capped in (True, False):
        for part in parts:
            allowance = part.share * budget if capped else room
            for line in part.lines[taken[part.title] :]:
                cost = len(line) + 1 + (0 if taken[part.title] else len(part.title) + 5)
                if cost > room or (cost > allowance and taken[part.title]):
                    break
                taken[part.title] += 1
                room, allowance = room - cost, allowance - cost
    return render()


def bullets(texts: Iterator[str] | Sequence[str]) -> list[str]:
    return [f"- {one_line(text, _LONGEST_LINE)}" for text in texts]


def goal_lines(goal: str) -> list[str]:
    return [one_line(line, _LONGEST_LINE * 2) for line in goal.splitlines() if line.strip()]


def _gate_line(status: GateStatus) -> str:
    asks = f" It asks: {one_line(status.gate.spec['ask'], 120)}" if "ask" in status.gate.spec else ""
    who = "A human's." if status.waiting_on == "human" else f"`{status.next}`"
    return f"- {status.id} is {status.state} ({one_line(status.reason, 90)}).{asks} {who}"


def _decisions(evaluation: Evaluation) -> Iterator[str]:
    for decision in read_decisions(evaluation.checkout.storage):
        if decision.is_in_force:
            yield f"{decision.id} {decision.title}: {one_line(decision.section('Decision'), 200)}".removesuffix(": ")
    yield from evaluation.definitions.history.get("key_decisions", ())


def _mission_parts(evaluation: Evaluation, owner: Owner) -> Iterator[Part]:
    context, board = evaluation.context(owner), evaluation.narrowed(owner)
    mission, name = context.mission, shell_word(owner.id)
    goal = goal_lines(owner.goal) + ([] if owner is mission else [f"Part of {mission.id}:", *goal_lines(mission.goal)])
    yield Part("Goal", goal, 0.14, mission.file)
    unmet = sorted(board.unmet, key=lambda status: status.waiting_on == "human" and not status.traits.blocks_work)
    lines = [*bullets([*map(str, board.errors)]), *map(_gate_line, unmet)]
    yield Part("Unmet gates", lines, 0.24, f"gatedeck check {name}")
    yield Part("Fence", bullets(fence_in_words(context, owner).splitlines()), 0.08, f"gatedeck why {name}/scope")
    yield Part("Constraints", bullets(mission.constraints), 0.2, mission.file)
    yield Part(
        "Checkpoint",
        bullets([f"next: {saved.next}" for saved in checkpoints(context, owner.id)[:1]]),
        0.05,
        "gatedeck resume",
    )
    yield Part(
        "Open tasks", bullets(task.text for task in mission.tasks if not task.done), 0.08, f"gatedeck why {name}/tasks"
    )
    if isinstance(owner, Mission) and board.missions:
        subs = board.missions[0].sub_missions
        yield Part(
            "Sub-missions", bullets(f"{sub.id} is {sub.state}: {sub.sub.title}" for sub in subs), 0.05, "gatedeck plan"
        )
    yield Part(
        "Design references",
        bullets([f"{key}: {ref}" for key, ref in mission.notes.design_refs.items()]),
        0.03,
        mission.file,
    )


def _workspace_parts(evaluation: Evaluation) -> Iterator[Part]:
    history, known = evaluation.definitions.history, registries(evaluation.checkout)
    yield Part("Decisions in force", bullets(_decisions(evaluation)), 0.1, f"{DECISIONS}/")
    latest = [
        f"{label}: {history[key]}"
        for label, key in (("Latest change", "latest"), ("Phase", "phase"))
        if history.get(key)
    ]
    yield Part("History", bullets(latest), 0.04, "gatedeck history")
    modules = (
        f"{m['id']} ({m['path']}): {m['responsibility']}"
        + (f"; uses {', '.join(m['depends_on'])}" if m["depends_on"] else "")
        for m in known["modules"]
    )
    yield Part("Architecture", bullets([*filter(None, [known["pipeline"]]), *modules]), 0.04, ARCHITECTURE)
    yield Part(
        "API",
        bullets(
            f["signature"] if f["name"] in f["signature"] else f"{f['name']}: {f['signature']}"
            for f in known["functions"]
        ),
        0.03,
        API,
    )
    yield Part(
        "Traceability",
        bullets(f"{t['criterion']}: {', '.join(t['code'] + t['tests'])}" for t in known["traces"]),
        0.02,
        TRACES,
    )


def brief(evaluation: Evaluation, owner: Owner | None, budget: int = DEFAULT_BUDGET) -> Brief:
    """Of a mission or a sub-mission; without one, of the workspace."""
    if owner is None:
        work = bullets(
            f"{s.id} is {s.state}: {s.mission.title}" for s in evaluation.board.missions if s.state != CLOSED
        )
        heading = "# This workspace\n`gatedeck check` says what is unmet. "
        if work:
            heading += "`gatedeck context NAME` gives one mission's brief."
        else:
            heading += "Your work is done when `gatedeck complete` says so."
        forbidden = [glob.text for glob in evaluation.project.forbidden_paths]
        parts = [
            Part("Forbidden paths", bullets(forbidden), 0.1, evaluation.project.file),
            Part("Missions", work, 0.3, "gatedeck status"),
            Part("Unmet gates", [*map(_gate_line, evaluation.board.unmet)], 0.4, "gatedeck check"),
        ]
    else:
        state, name = evaluation.owner_status(owner).state, shell_word(owner.id)
        heading = (
            f"# {owner.id}: {one_line(owner.title, 80)} ({state})\nIt is done when `gatedeck complete {name}` says so."
        )
        parts = list(_mission_parts(evaluation, owner))
    return fit(heading, [*parts, *_workspace_parts(evaluation)], budget)
