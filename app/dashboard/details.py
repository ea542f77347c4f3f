"""What the detail pane says of each kind of selection."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gatedeck.app.dashboard.selection import assets_in
from gatedeck.domain import api
from gatedeck.domain.model.agents import Agent, Question
from gatedeck.domain.model.board import RUNNING, Board, GateStatus, SubStatus, needs_human
from gatedeck.domain.model.definitions import Problem
from gatedeck.domain.model.views import IMAGE, LOG, MARKDOWN, Decision, Event, Section
from gatedeck.domain.text import first_lines, one_line
from gatedeck.widgets.symbols import gate_symbol, symbol_of, work_note, work_symbol
from gatedeck.widgets.view import Item, MissionTask, View

_LOG_LINES = 4000
_MOST_LISTED = 8
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp")


class Detail(NamedTuple):
    title: str
    sections: list[Section]
    follow: bool = False


def pictures(data: Mapping[str, Any], storage: api.Storage) -> list[Section]:
    shown = (asset for asset in assets_in(data) if asset["path"].endswith(_PICTURES))
    return [Section(asset["name"], storage.contained(asset["path"]), IMAGE) for asset in shown]


def gate_headline(status: GateStatus) -> Section:
    """What needs its human takes a key, which the footer names, and not a command."""
    shape, word, _ = gate_symbol(status)
    remedy = f"\nnext: {status.next}" if status.has_a_remedy and not needs_human(status) else ""
    return Section("", f"{shape} {word}: {status.reason}{remedy}")


def _worded(value: object) -> str:
    if isinstance(value, dict):
        return "\n".join(f"{key}: {_worded(inner)}" for key, inner in value.items() if inner not in (None, "", [], {}))
    if isinstance(value, list):
        return "".join("\n- " + _worded(item).replace("\n", ", ") for item in value)
    return str(value)


def _neighbours(status: SubStatus, board: Board) -> list[Section]:
    def listed(subs: Sequence[SubStatus]) -> str:
        lines = [f"{work_symbol(sub).shape} {sub.id.rpartition('/')[2]} {work_symbol(sub).word}" for sub in subs]
        return first_lines(lines, _MOST_LISTED)

    subs = [sub for mission in board.missions for sub in mission.sub_missions]
    needed = sorted((s for s in subs if s.id in status.sub.depends_on), key=lambda s: s.id not in status.blocked_by)
    freed = [sub for sub in subs if status.id in sub.sub.depends_on]
    return [Section(title, listed(found)) for title, found in (("Needs", needed), ("Frees", freed)) if found]


def _unmet(statuses: Sequence[GateStatus], owner_id: str = "") -> list[Section]:
    lines = [
        f"{gate_symbol(s).shape} {s.id.removeprefix(f'{owner_id}/')} {s.state}: {one_line(s.gist, 60)}"
        for s in statuses
    ]
    return [Section("Unmet", first_lines(lines, _MOST_LISTED))] if lines else []


def _of_agent(agent: Agent, evaluation: api.Evaluation | None, screen: str) -> Detail:
    session = agent.session
    state = f"{symbol_of(session.state).shape} {session.state}" + (f": {session.note}" if session.note else "")
    place = f"{agent.worktree}, on {agent.branch or 'no branch'}" + "".join(
        f"\nholds {claim}" for claim in agent.claims
    )
    unmet = _unmet([status for status in (evaluation.board.unmet if evaluation else ()) if status.id in session.gates])
    # The end of its screen is where it asks, so that is what stays in view.
    preview = [Section("Its screen", screen, LOG)] if screen else []
    return Detail(f"{agent.name}, {session.state}", [Section("", f"{state}\n{place}"), *unmet, *preview], bool(screen))


def _of_gate(status: GateStatus, evaluation: api.Evaluation) -> Detail:
    sections = api.explain_gate(evaluation, status.gate, _LOG_LINES)
    title = f"{status.id} on {evaluation.board.branch}" if status.worktree else status.id
    if status.state == RUNNING:
        return Detail(f"{title}, running", [part._replace(title="") for part in sections if part.form == LOG], True)
    shown = pictures(status.record.data if status.record else {}, evaluation.checkout.storage)
    # The pictures follow the text that they were attached to.
    said = next(
        (
            at + 1
            for at, part in enumerate(sections)
            if status.record and part.body == api.comment_section(status.record).body
        ),
        0,
    )
    return Detail(title, [gate_headline(status), *sections[:said], *shown, *sections[said:]])


def detail_of(item: Item | None, evaluation: api.Evaluation | None, view: View, screen: str = "") -> Detail:
    """`evaluation` is of the item's own worktree, and `screen` that of its agent."""
    if isinstance(item, Problem):
        remedy = [Section("Remedy", item.remedy)] if item.remedy else []
        return Detail(
            item.place if item.file != "." else "This workspace",
            [Section("", f"! {item.severity}: {item.message}"), *remedy],
        )
    if isinstance(item, Decision):
        return Detail(
            item.file,
            [*([Section("Not in force", item.doubt)] if item.doubt else []), Section("", item.text, MARKDOWN)],
        )
    if isinstance(item, Agent):
        return _of_agent(item, evaluation, screen)
    if isinstance(item, Question):
        return Detail(
            f"{item.by} asks", [Section("", item.text), *([Section("Its screen", screen, LOG)] if screen else [])]
        )
    if isinstance(item, Event):
        checkout = {key: value for key, value in item.details.items() if key not in ("time", "line", "date")}
        shown = pictures(item.details, evaluation.checkout.storage) if evaluation else []
        sections = [Section("", item.summary), *shown, Section("Record", _worded({"by": item.actor, **checkout}))]
        return Detail(f"{item.kind}, {item.local_time} ({item.details.get('version') or item.id[-8:]})", sections)
    if isinstance(item, MissionTask):
        title = f"{item.mission.id}, line {item.task.line}"
        return Detail(title, [Section("Done" if item.task.done else "Open", item.task.text)])
    if item is None or evaluation is None:
        return Detail("Details", [])
    if view.is_outdated:
        return Detail(
            item.id,
            [
                Section("", "This is as it last stood, before a file broke:"),
                *(Section("", f"! error: {e}") for e in view.board.errors),
            ],
        )
    if isinstance(item, GateStatus):
        return _of_gate(item, evaluation)
    shape, word, _ = work_symbol(item)
    near = _neighbours(item, view.board) if isinstance(item, SubStatus) else []
    headline = Section("", f"{item.owner.title}\n{shape} {word} {work_note(item)}")
    return Detail(
        item.id,
        [
            headline,
            *near,
            *_unmet(evaluation.narrowed(item.owner).unmet, item.id),
            *api.explain_owner(evaluation, item.owner),
        ],
    )
