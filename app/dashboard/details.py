"""Builds the detail pane's title and sections for each kind of selection."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gatedeck.app.dashboard.selection import assets_in
from gatedeck.domain import api
from gatedeck.domain.model.agents import Agent, Question
from gatedeck.domain.model.board import RUNNING, Board, GateStatus, MissionStatus, SubStatus, needs_human
from gatedeck.domain.model.definitions import Problem
from gatedeck.domain.model.views import IMAGE, LOG, MARKDOWN, Decision, Event, Section
from gatedeck.domain.text import first_lines, one_line
from gatedeck.widgets.symbols import gate_symbol, symbol_of, work_note, work_symbol
from gatedeck.widgets.view import Item, MissionTask, Repository, View

_LOG_LINES = 4000
_MAX_LISTED = 8
_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp")


class Detail(NamedTuple):
    title: str
    sections: list[Section]
    follow: bool = False


def image_sections(data: Mapping[str, Any], storage: api.Storage) -> list[Section]:
    shown = (asset for asset in assets_in(data) if asset["path"].endswith(_IMAGE_SUFFIXES))
    return [Section(asset["name"], storage.contained(asset["path"]), IMAGE) for asset in shown]


def gate_headline(status: GateStatus) -> Section:
    """Gives a gate's state and next command. One that needs a human gets no command: the footer names its key."""
    shape, word, _ = gate_symbol(status)
    text = f"{shape} {word}: {status.reason}"
    if status.has_a_remedy and not needs_human(status):
        text += f"\nnext: {status.next}"
    return Section("", text)


def _format_value(value: object) -> str:
    if isinstance(value, dict):
        return "\n".join(
            f"{key}: {_format_value(inner)}" for key, inner in value.items() if inner not in (None, "", [], {})
        )
    if isinstance(value, list):
        return "".join("\n- " + _format_value(item).replace("\n", ", ") for item in value)
    return str(value)


def _neighbour_sections(status: SubStatus, board: Board) -> list[Section]:
    def listed(subs: Sequence[SubStatus]) -> str:
        lines = [f"{work_symbol(sub).shape} {sub.id.rpartition('/')[2]} {work_symbol(sub).word}" for sub in subs]
        return first_lines(lines, _MAX_LISTED)

    subs = [sub for mission in board.missions for sub in mission.sub_missions]
    needed = [sub for sub in subs if sub.id in status.sub.depends_on]
    # Those that still block it come first.
    needed.sort(key=lambda sub: sub.id not in status.blocked_by)
    freed = [sub for sub in subs if status.id in sub.sub.depends_on]
    return [Section(title, listed(found)) for title, found in (("Needs", needed), ("Frees", freed)) if found]


def _unmet_sections(statuses: Sequence[GateStatus], owner_id: str = "") -> list[Section]:
    if not statuses:
        return []
    lines = []
    for status in statuses:
        name = status.id.removeprefix(f"{owner_id}/")
        lines.append(f"{gate_symbol(status).shape} {name} {status.state}: {one_line(status.gist, 60)}")
    return [Section("Unmet", first_lines(lines, _MAX_LISTED))]


def _screen_sections(screen: str) -> list[Section]:
    return [Section("Its screen", screen, LOG)] if screen else []


def _agent_detail(agent: Agent, evaluation: api.Evaluation | None, screen: str) -> Detail:
    session = agent.session
    shape, word, _ = symbol_of(session.state)
    state = f"{shape} {word}"
    if agent.note:
        state += f": {agent.note}"
    lines = [state, f"{agent.worktree}, on {agent.branch or 'no branch'}"]
    lines += [f"has claimed {claim}" for claim in agent.claims]
    if agent.launch and agent.launch.problem:
        lines.append(f"autopilot cannot go on: {agent.launch.problem}")
    if agent.launch and agent.launch.cost:
        lines.append(f"it has cost ${agent.launch.cost:.2f}")
    sections = [Section("", "\n".join(lines))]
    if agent.launch and agent.launch.task:
        sections.append(Section("Its task", agent.launch.task))
    if agent.undelivered:
        sections.append(Section("Undelivered", "\n".join(agent.undelivered)))
    if evaluation:
        sections += _unmet_sections([status for status in evaluation.board.unmet if status.id in session.gates])
    sections += _screen_sections(screen)
    # An agent asks its questions at the end of its screen, so the end stays in view while it works.
    return Detail(f"{agent.name}, {word}", sections, follow=bool(screen) and session.is_at_work)


def _index_after_comment(sections: Sequence[Section], status: GateStatus) -> int:
    """Returns the position just after the comment of the gate's record, or 0 if no section shows it."""
    if status.record:
        for index, section in enumerate(sections):
            if section.body == api.comment_section(status.record).body:
                return index + 1
    return 0


def _gate_detail(status: GateStatus, evaluation: api.Evaluation) -> Detail:
    sections = api.explain_gate(evaluation, status.gate, _LOG_LINES)
    title = status.id
    if status.worktree:
        title += f" on {evaluation.board.branch}"
    if status.state == RUNNING:
        logs = [section._replace(title="") for section in sections if section.form == LOG]
        return Detail(f"{title}, running", logs, follow=True)
    images = []
    if status.record:
        images = image_sections(status.record.data, evaluation.checkout.storage)
    # The images follow the text that they were attached to.
    index = _index_after_comment(sections, status)
    return Detail(title, [gate_headline(status), *sections[:index], *images, *sections[index:]])


def _problem_detail(problem: Problem) -> Detail:
    sections = [Section("", f"! {problem.severity}: {problem.message}")]
    if problem.remedy:
        sections.append(Section("Remedy", problem.remedy))
    title = "This workspace" if problem.file == "." else problem.place
    return Detail(title, sections)


def _decision_detail(decision: Decision) -> Detail:
    sections = [Section("", decision.text, MARKDOWN)]
    if decision.doubt:
        sections.insert(0, Section("Not in force", decision.doubt))
    return Detail(decision.file, sections)


def _event_detail(event: Event, evaluation: api.Evaluation | None) -> Detail:
    sections = [Section("", event.summary)]
    if evaluation:
        sections += image_sections(event.details, evaluation.checkout.storage)
    fields = {key: value for key, value in event.details.items() if key not in ("time", "line", "date")}
    sections.append(Section("Record", _format_value({"by": event.actor, **fields})))
    reference = event.details.get("version") or event.id[-8:]
    return Detail(f"{event.kind}, {event.local_time} ({reference})", sections)


def _work_detail(status: MissionStatus | SubStatus, evaluation: api.Evaluation, board: Board) -> Detail:
    shape, word, _ = work_symbol(status)
    sections = [Section("", f"{status.owner.title}\n{shape} {word} {work_note(status)}")]
    if isinstance(status, SubStatus):
        sections += _neighbour_sections(status, board)
    sections += _unmet_sections(evaluation.narrowed(status.owner).unmet, status.id)
    sections += api.explain_owner(evaluation, status.owner)
    return Detail(status.id, sections)


def detail_of(item: Item | None, evaluation: api.Evaluation | None, view: View, screen: str = "") -> Detail:
    """Describes an item. `evaluation` is that of the item's own worktree, and `screen` is its agent's screen."""
    if isinstance(item, Repository):
        missions = [f"{work_symbol(one).shape} {one.id}  {one.mission.title}" for one in item.board.missions]
        sections = [Section("", item.worktree), Section("Missions", first_lines(missions, _MAX_LISTED))]
        return Detail(item.id, [*sections, *_unmet_sections(item.board.unmet)])
    if isinstance(item, Problem):
        return _problem_detail(item)
    if isinstance(item, Decision):
        return _decision_detail(item)
    if isinstance(item, Agent):
        return _agent_detail(item, evaluation, screen)
    if isinstance(item, Question):
        return Detail(f"{item.by} asks", [Section("", item.wording), *_screen_sections(screen)])
    if isinstance(item, Event):
        return _event_detail(item, evaluation)
    if isinstance(item, MissionTask):
        title = f"{item.mission.id}, line {item.task.line}"
        return Detail(title, [Section("Done" if item.task.done else "Open", item.task.text)])
    if item is None or evaluation is None:
        return Detail("Details", [])
    if view.is_outdated:
        errors = [Section("", f"! error: {error}") for error in view.board.errors]
        return Detail(item.id, [Section("", "This is as it last stood, before a file broke:"), *errors])
    if isinstance(item, GateStatus):
        return _gate_detail(item, evaluation)
    return _work_detail(item, evaluation, view.board)
