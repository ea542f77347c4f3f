"""Reads `mission-history.yaml`. It decides no gate, so each kind of defect in it gives one warning."""

import re
from collections import Counter, defaultdict
from datetime import UTC, datetime
from typing import Any

from gatedeck.domain.model.definitions import Definitions, Problem
from gatedeck.domain.sources.common.reader import Reader
from gatedeck.domain.sources.common.schema import Document
from gatedeck.domain.sources.common.yaml_read import Items, Map
from gatedeck.domain.text import one_line, pluralize

_REQUIRED = ("change_id", "semantic_version", "date", "author", "change_type", "intent", "persistence", "breaking")
_KNOWN = {
    *_REQUIRED,
    *("impact_scope", "changes", "done_when_delta", "change_sequence", "motivation_type", "intent_ko"),
    *("decision", "decision_ko", "triggered_by", "issue_or_context", "risk", "snapshot_after", "contributors"),
    *("changed_sections", "related_decisions", "follow_up", "related_commits", "architecture_delta", "resolved_at"),
}
_NO_SEQUENCE = -1
_MAX_SEQUENCE_DIGITS = 9
_MAX_SUMMARY_LENGTH = 400
_MAX_CONTRIBUTORS_LENGTH = 2000


def _time(entry: Map) -> str:
    """Gives the entry's date as an ISO time in UTC, or "" if it is not a date."""
    try:
        moment = datetime.fromisoformat(_text(entry.get("date")))
        if not moment.tzinfo:
            moment = moment.replace(tzinfo=UTC)
        return moment.astimezone(UTC).isoformat()
    except (ValueError, OverflowError):
        return ""


def _text(value: Any) -> str:
    return value.strip() if isinstance(value, str) else ""


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _texts(value: Any) -> list[str]:
    return [str(item) for item in _as_list(value) if item is not None]


def _entries(data: Map) -> list[Map]:
    timeline = data.get("timeline")
    if not isinstance(timeline, list):
        return []
    return [entry for entry in timeline if isinstance(entry, Map)]


def _sequence(entry: Map) -> int:
    text = _text(entry.get("change_sequence"))
    return int(text[:_MAX_SEQUENCE_DIGITS]) if text.isdecimal() else _NO_SEQUENCE


def _sort_key(entry: Map) -> tuple[str, int, list[int]]:
    version = [int(part) for part in re.findall(r"\d{1,9}", _text(entry.get("semantic_version")))]
    return _time(entry), _sequence(entry), version


def is_oldest_first(data: Map) -> bool:
    entries = _entries(data)
    return bool(entries) and _sort_key(entries[0]) < _sort_key(entries[-1])


def _newest_first(data: Map) -> list[Map]:
    """Sorts the entries, newest first. The direction in which the file runs breaks any tie."""
    entries = _entries(data)
    if is_oldest_first(data):
        entries.reverse()
    return sorted(entries, key=_sort_key, reverse=True)


def _revision(entry: Map, position: int) -> dict[str, Any]:
    changes = entry.get("changes")
    if not isinstance(changes, dict):
        changes = {"modified": changes}
    revision: dict[str, Any] = {
        "time": _time(entry),
        "line": entry.line,
        "position": position,
        "sequence": _sequence(entry),
        "version": _text(entry.get("semantic_version")),
        "breaking": _text(entry.get("breaking")).lower() == "true",
        "wants_commits": "related_commits" in entry and not entry["related_commits"],
        "changes": {str(verb): _texts(items) for verb, items in changes.items() if items},
    }
    for key in ("related_commits", "related_decisions"):
        revision[key] = _texts(entry.get(key))
    for key in ("change_id", "date", "author", "change_type", "intent", "decision"):
        revision[key] = _text(entry.get(key))
    return revision


def compile_revisions(reader: Reader, path: str) -> list[dict[str, Any]]:
    data = Document(path, []).read(reader)
    if not data or not _entries(data):
        return []
    positions = {id(entry): position for position, entry in enumerate(data["timeline"])}
    return [_revision(entry, positions[id(entry)]) for entry in _newest_first(data)]


def _maps(value: Any) -> list[Map]:
    return [item for item in _as_list(value) if isinstance(item, Map)]


def _first_map(value: Any) -> Map:
    maps = _maps(value)
    return maps[0] if maps else Map()


def _current_phase(evolution: Map) -> str:
    phases = _maps(evolution.get("phases"))
    if not phases:
        return _text(evolution.get("current_phase"))
    name, theme = _text(phases[-1].get("name")), _text(phases[-1].get("theme"))
    return ": ".join(part for part in (name, theme) if part)


def _summary(data: Map) -> dict[str, Any]:
    entries = _newest_first(data)
    newest = _first_map(entries)
    meta = _first_map(data.get("meta"))
    evolution = _first_map(data.get("evolution_summary"))
    version = _text(newest.get("semantic_version"))
    contributors: set[str] = set()
    for entry in entries:
        contributors.update(_texts(entry.get("contributors")))
    return {
        "total": len(entries),
        "version": version,
        "latest": one_line(f"{version} {_text(newest.get('intent'))}", _MAX_SUMMARY_LENGTH),
        "snapshot": _text(newest.get("snapshot_after")),
        "phase": one_line(_current_phase(evolution), _MAX_SUMMARY_LENGTH),
        "title": _text(meta.get("mission_title")),
        "mode": _text(meta.get("tracking_mode")),
        "meta_line": meta.line,
        "contributors": ", ".join(sorted(contributors))[:_MAX_CONTRIBUTORS_LENGTH],
        "key_decisions": [
            f"{_text(decision.get('id'))} {_text(decision.get('title'))}".strip()
            for decision in _maps(data.get("key_decisions"))
        ],
    }


def _defects(entry: Map) -> list[tuple[str, int | None]]:
    """Lists what is wrong with one entry, each with its line."""
    defects: list[tuple[str, int | None]] = [
        *((f"unknown key '{key}'", entry.lines[key]) for key in entry if key not in _KNOWN),
        *((f"no '{key}'", entry.line) for key in _REQUIRED if key not in entry),
    ]
    if "date" in entry and not _time(entry):
        defects.append(("a date that is not YYYY-MM-DD", entry.lines["date"]))
    if entry.get("changes") is not None and not isinstance(entry["changes"], dict):
        defects.append(("'changes' that are not under added, modified or removed", entry.lines["changes"]))
    commits = entry.get("related_commits")
    if isinstance(commits, Items):
        defects += [
            ("a related commit that is not a bare hash", commits.lines[index])
            for index, commit in enumerate(commits)
            if not re.fullmatch(r"[0-9a-f]{7,64}", _text(commit))
        ]
    return defects


def _check_meta(document: Document, meta: Any, summary: dict[str, Any]) -> None:
    if not isinstance(meta, Map):
        document.warn(1, "there is no `meta`")
        return
    for key, actual in (("total_revisions", str(summary["total"])), ("latest_version", summary["version"])):
        if actual and key in meta and _text(meta[key]) != actual:
            message = f"{key} is {one_line(str(meta[key]))}, but the timeline gives {actual}"
            document.warn(meta.lines[key], message, "correct it")


def _check_timeline(document: Document, data: Map) -> None:
    entries = _entries(data)
    if len(entries) != len(data.get("timeline") or ()):
        document.warn(data.lines["timeline"], "the timeline holds something other than entries")
    lines_by_defect: dict[str, list[int | None]] = defaultdict(list)
    seen: Counter[str] = Counter()
    for entry in entries:
        for defect, line in _defects(entry):
            lines_by_defect[defect].append(line)
        change_id = _text(entry.get("change_id"))
        seen[change_id] += 1
        if change_id and seen[change_id] > 1:
            lines_by_defect["a change_id that is used twice"].append(entry.line)
    for message, lines in lines_by_defect.items():
        if len(lines) > 1:
            message += f", here and in {pluralize(len(lines) - 1, 'other place')}"
        document.warn(lines[0], message)


def compile_source(reader: Reader, path: str) -> Definitions:
    problems: list[Problem] = []
    document = Document(path, problems)
    summary = {}
    data = document.read(reader)
    if data is not None:
        summary = _summary(data)
        _check_timeline(document, data)
        _check_meta(document, data.get("meta"), summary)
    return Definitions(problems=tuple(problem._replace(severity="warning") for problem in problems), history=summary)
