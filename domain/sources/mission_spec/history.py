"""`mission-history.yaml`. It decides no gate, so its oddities are warnings, one for each kind."""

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


def _time(entry: Map) -> str:
    try:
        moment = datetime.fromisoformat(_text(entry.get("date")))
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).astimezone(UTC).isoformat()
    except (ValueError, OverflowError):
        return ""


def _text(value: Any) -> str:
    return value.strip() if isinstance(value, str) else ""


def _texts(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [item if isinstance(item, str) else str(item) for item in items if item is not None]


def _entries(data: Map | None) -> list[Map]:
    timeline = data.get("timeline") if data else None
    return [entry for entry in timeline if isinstance(entry, Map)] if isinstance(timeline, list) else []


def _sequence(entry: Map) -> int:
    text = _text(entry.get("change_sequence"))
    return int(text[:9]) if text.isdecimal() else -1


def _age(entry: Map) -> tuple[str, int, list[int]]:
    return (
        _time(entry),
        _sequence(entry),
        [int(part) for part in re.findall(r"\d{1,9}", _text(entry.get("semantic_version")))],
    )


def is_oldest_first(data: Map) -> bool:
    entries = _entries(data)
    return bool(entries) and _age(entries[0]) < _age(entries[-1])


def _newest_first(data: Map | None) -> list[Map]:
    """Where all else ties, the file's own direction decides."""
    entries = _entries(data)
    return sorted(reversed(entries) if data and is_oldest_first(data) else entries, key=_age, reverse=True)


def compile_revisions(reader: Reader, path: str) -> list[dict[str, Any]]:
    data, revisions = Document(path, []).read(reader), []
    positions = (
        {id(entry): position for position, entry in enumerate(data["timeline"])} if data and _entries(data) else {}
    )
    for entry in _newest_first(data):
        changes = entry.get("changes")
        changes = changes if isinstance(changes, dict) else {"modified": changes}
        revisions.append(
            {
                "time": _time(entry),
                "line": entry.line,
                "position": positions[id(entry)],
                "sequence": _sequence(entry),
                "version": _text(entry.get("semantic_version")),
                "breaking": _text(entry.get("breaking")).lower() == "true",
                "wants_commits": "related_commits" in entry and not entry["related_commits"],
                "changes": {str(verb): _texts(items) for verb, items in changes.items() if items},
                **{key: _texts(entry.get(key)) for key in ("related_commits", "related_decisions")},
                **{
                    key: _text(entry.get(key))
                    for key in ("change_id", "date", "author", "change_type", "intent", "decision")
                },
            }
        )
    return revisions


def _maps(value: Any) -> list[Map]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, Map)]


def _summary(data: Map) -> dict[str, Any]:
    entries = _newest_first(data)
    newest, meta, evolution = (
        next(iter(_maps(value)), Map()) for value in (entries, data.get("meta"), data.get("evolution_summary"))
    )
    phases = [
        ": ".join(filter(None, (_text(phase.get("name")), _text(phase.get("theme")))))
        for phase in _maps(evolution.get("phases"))
    ]
    version = _text(newest.get("semantic_version"))
    return {
        "total": len(entries),
        "version": version,
        "latest": one_line(f"{version} {_text(newest.get('intent'))}", 400),
        "snapshot": _text(newest.get("snapshot_after")),
        "phase": one_line(phases[-1] if phases else _text(evolution.get("current_phase")), 400),
        "title": _text(meta.get("mission_title")),
        "mode": _text(meta.get("tracking_mode")),
        "meta_line": meta.line,
        "contributors": ", ".join(sorted({name for entry in entries for name in _texts(entry.get("contributors"))}))[
            :2000
        ],
        "key_decisions": [
            f"{_text(one.get('id'))} {_text(one.get('title'))}".strip() for one in _maps(data.get("key_decisions"))
        ],
    }


def _oddities(entry: Map) -> list[tuple[str, int | None]]:
    found = [(f"unknown key '{key}'", entry.lines[key]) for key in entry if key not in _KNOWN]
    odd: list[tuple[str, int | None]] = [
        *found,
        *((f"no '{key}'", entry.line) for key in _REQUIRED if key not in entry),
    ]
    if "date" in entry and not _time(entry):
        odd.append(("a date that is not YYYY-MM-DD", entry.lines["date"]))
    if entry.get("changes") is not None and not isinstance(entry["changes"], dict):
        odd.append(("'changes' that are not under added, modified or removed", entry.lines["changes"]))
    if isinstance(commits := entry.get("related_commits"), Items):
        odd += [
            ("a related commit that is not a bare hash", commits.lines[index])
            for index, commit in enumerate(commits)
            if not re.fullmatch(r"[0-9a-f]{7,64}", _text(commit))
        ]
    return odd


def _check_meta(document: Document, meta: Any, summary: dict[str, Any]) -> None:
    if not isinstance(meta, Map):
        document.warn(1, "there is no `meta`")
        return
    for key, actual in (("total_revisions", str(summary["total"])), ("latest_version", summary["version"])):
        if actual and key in meta and _text(meta[key]) != actual:
            message = f"{key} is {one_line(str(meta[key]))}, but the timeline gives {actual}"
            document.warn(meta.lines[key], message, "correct it")


def compile_source(reader: Reader, path: str) -> Definitions:
    problems: list[Problem] = []
    document = Document(path, problems)
    summary = {}
    if (data := document.read(reader)) is not None:
        summary = _summary(data)
        entries = _entries(data)
        if len(entries) != len(data.get("timeline") or ()):
            document.warn(data.lines["timeline"], "the timeline holds something other than entries")
        places: dict[str, list[int | None]] = defaultdict(list)
        seen: Counter[str] = Counter()
        for entry in entries:
            for oddity, line in _oddities(entry):
                places[oddity].append(line)
            seen[change_id := _text(entry.get("change_id"))] += 1
            if change_id and seen[change_id] > 1:
                places["a change_id that is used twice"].append(entry.line)
        for oddity, lines in places.items():
            document.warn(
                lines[0], oddity + (f", here and in {pluralize(len(lines) - 1, 'other place')}" if lines[1:] else "")
            )
        _check_meta(document, data.get("meta"), summary)
    return Definitions(problems=tuple(problem._replace(severity="warning") for problem in problems), history=summary)
