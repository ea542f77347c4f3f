"""Writes an agent's brief. It puts the most useful parts first, keeps within a size, and says what it left out."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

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
    """One section of a brief.

    `share` is the fraction of the budget that it gets before any part gets more. `more` says where to find the rest.
    """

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
        blocks = [heading]
        left_out = {}
        notes = []
        for part in parts:
            count = taken[part.title]
            if count:
                blocks.append(f"## {part.title}\n" + "\n".join(part.lines[:count]))
            if count < len(part.lines):
                left_out[part.title] = len(part.lines) - count
                notes.append(f"{part.title}, {pluralize(left_out[part.title], 'line')} ({part.more})")
        if notes:
            blocks.append(one_line("Left out to fit: " + "; ".join(notes) + ".", budget // 3))
        return Brief("\n\n".join(blocks), left_out)

    # What is left out only shrinks as lines go in, so its note needs no more room than it has now.
    room = budget - len(render().text)
    # The first pass gives each part its share, and the second hands out the room that is left.
    for capped in (True, False):
        for part in parts:
            allowance = part.share * budget if capped else room
            for line in part.lines[taken[part.title] :]:
                cost = len(line) + 1
                if not taken[part.title]:
                    cost += len(f"\n\n## {part.title}")
                if cost > room or (cost > allowance and taken[part.title]):
                    break
                taken[part.title] += 1
                room -= cost
                allowance -= cost
    return render()


def bullets(texts: Iterator[str] | Sequence[str]) -> list[str]:
    return [f"- {one_line(text, _LONGEST_LINE)}" for text in texts]


def goal_lines(goal: str) -> list[str]:
    return [one_line(line, _LONGEST_LINE * 2) for line in goal.splitlines() if line.strip()]


def _gate_line(status: GateStatus) -> str:
    line = f"- {status.id} is {status.state} ({one_line(status.reason, 90)})."
    if "ask" in status.gate.spec:
        line += f" It asks: {one_line(status.gate.spec['ask'], 120)}"
    if status.waiting_on == "human":
        return f"{line} A human's."
    return f"{line} `{status.next}`"


def _decisions(evaluation: Evaluation) -> Iterator[str]:
    for decision in read_decisions(evaluation.checkout.storage):
        if decision.is_in_force:
            yield f"{decision.id} {decision.title}: {one_line(decision.section('Decision'), 200)}".removesuffix(": ")
    yield from evaluation.definitions.history.get("key_decisions", ())


def _mission_parts(evaluation: Evaluation, owner: Owner) -> Iterator[Part]:
    context = evaluation.context(owner)
    board = evaluation.narrowed(owner)
    mission = context.mission
    name = shell_word(owner.id)
    goal = goal_lines(owner.goal)
    if owner is not mission:
        goal += [f"Part of {mission.id}:", *goal_lines(mission.goal)]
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


def _module_line(module: Mapping[str, Any]) -> str:
    line = f"{module['id']} ({module['path']}): {module['responsibility']}"
    if module["depends_on"]:
        line += f"; uses {', '.join(module['depends_on'])}"
    return line


def _function_line(function: Mapping[str, str]) -> str:
    if function["name"] in function["signature"]:
        return function["signature"]
    return f"{function['name']}: {function['signature']}"


def _workspace_parts(evaluation: Evaluation) -> Iterator[Part]:
    history = evaluation.definitions.history
    known = registries(evaluation.checkout)
    yield Part("Decisions in force", bullets(_decisions(evaluation)), 0.1, f"{DECISIONS}/")
    latest = [
        f"{label}: {history[key]}"
        for label, key in (("Latest change", "latest"), ("Phase", "phase"))
        if history.get(key)
    ]
    yield Part("History", bullets(latest), 0.04, "gatedeck history")
    modules = map(_module_line, known["modules"])
    yield Part("Architecture", bullets([*filter(None, [known["pipeline"]]), *modules]), 0.04, ARCHITECTURE)
    yield Part("API", bullets(map(_function_line, known["functions"])), 0.03, API)
    yield Part(
        "Traceability",
        bullets(f"{t['criterion']}: {', '.join(t['code'] + t['tests'])}" for t in known["traces"]),
        0.02,
        TRACES,
    )


def _forbidden_part(evaluation: Evaluation) -> Part:
    patterns = [glob.text for glob in evaluation.project.forbidden_paths]
    return Part("Forbidden paths", bullets(patterns), 0.1, evaluation.project.file)


def brief(evaluation: Evaluation, owner: Owner | None, budget: int = DEFAULT_BUDGET) -> Brief:
    """Writes the brief of a mission or sub-mission, or of the whole workspace if `owner` is None."""
    if evaluation.is_on_a_task_branch and owner in (None, evaluation.project):
        heading = "# Your task\nIt is done when `gatedeck complete` says so."
        unmet = evaluation.narrowed(evaluation.project).unmet
        parts = [_forbidden_part(evaluation), Part("Unmet gates", [*map(_gate_line, unmet)], 0.4, "gatedeck check")]
    elif owner is None:
        work = bullets(
            f"{s.id} is {s.state}: {s.mission.title}" for s in evaluation.board.missions if s.state != CLOSED
        )
        heading = "# This workspace\n`gatedeck check` says what is unmet. "
        if work:
            heading += "`gatedeck context NAME` gives one mission's brief."
        else:
            heading += "Your work is done when `gatedeck complete` says so."
        parts = [
            _forbidden_part(evaluation),
            Part("Missions", work, 0.3, "gatedeck status"),
            Part("Unmet gates", [*map(_gate_line, evaluation.board.unmet)], 0.4, "gatedeck check"),
        ]
    else:
        state = evaluation.owner_status(owner).state
        name = shell_word(owner.id)
        heading = (
            f"# {owner.id}: {one_line(owner.title, 80)} ({state})\nIt is done when `gatedeck complete {name}` says so."
        )
        parts = list(_mission_parts(evaluation, owner))
    return fit(heading, [*parts, *_workspace_parts(evaluation)], budget)
