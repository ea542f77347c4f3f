"""`mission-history.yaml`. It decides no gate, so its oddities are warnings, one for each kind."""

import re
from collections import Counter, defaultdict
from datetime import UTC, datetime
from typing import Any

from ..model import Definitions, Problem
from ..words import counted, one_line
from .document import Document
from .reader import Reader
from .yaml_tree import Items, Map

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


def _newest_first(entries: list[Map]) -> list[Map]:
    def version(entry: Map) -> list[int]:
        return [int(part) for part in re.findall(r"\d{1,9}", _text(entry.get("semantic_version")))]

    def age(entry: Map) -> tuple[str, int, list[int]]:
        sequence = _text(entry.get("change_sequence"))
        return _time(entry), int(sequence[:9]) if sequence.isdecimal() else -1, version(entry)

    # Where all else ties, the file's own direction decides.
    oldest_first = bool(entries) and age(entries[0]) < age(entries[-1])
    return sorted(reversed(entries) if oldest_first else entries, key=age, reverse=True)


def compile_revisions(reader: Reader, path: str) -> list[dict[str, Any]]:
    revisions = []
    for entry in _newest_first(_entries(Document(path, []).read(reader))):
        changes = entry.get("changes")
        changes = changes if isinstance(changes, dict) else {"modified": changes}
        revisions.append(
            {
                "time": _time(entry),
                "line": entry.line,
                "version": _text(entry.get("semantic_version")),
                "related_commits": _texts(entry.get("related_commits")),
                "changes": {str(verb): _texts(items) for verb, items in changes.items() if items},
                **{key: _text(entry.get(key)) for key in ("change_id", "author", "change_type", "intent", "decision")},
            }
        )
    return revisions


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


def _check_meta(document: Document, meta: Any, entries: list[Map]) -> None:
    if not isinstance(meta, Map):
        document.warn(1, "there is no `meta`")
        return
    newest = _text(_newest_first(entries)[0].get("semantic_version")) if entries else None
    for key, actual in (("total_revisions", str(len(entries))), ("latest_version", newest)):
        if actual and key in meta and _text(meta[key]) != actual:
            message = f"{key} is {one_line(str(meta[key]))}, but the timeline gives {actual}"
            document.warn(meta.lines[key], message, "correct it")


def compile_source(reader: Reader, path: str) -> Definitions:
    problems: list[Problem] = []
    document = Document(path, problems)
    if (data := document.read(reader)) is not None:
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
                lines[0], oddity + (f", here and in {counted(len(lines) - 1, 'other place')}" if lines[1:] else "")
            )
        _check_meta(document, data.get("meta"), entries)
    return Definitions(problems=tuple(problem._replace(severity="warning") for problem in problems))
