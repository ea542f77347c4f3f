"""This module adds gatedeck's hooks to an agent's JSON settings, and removes them. The rest stays as it is."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from gatedeck.domain.vendors.base import WAKE_CODE, Vendor

_WEEK_SECONDS = 7 * 86400
_OUR_COMMAND = r"gatedeck'? hook [a-z-]+ --agent "


class MalformedError(ValueError):
    """The settings have a form that gatedeck cannot edit safely."""


def _without_duplicates(pairs: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) != len(pairs):
        raise MalformedError("it has a key twice")
    return found


def parse_settings(content: bytes | None) -> dict[str, Any]:
    """Returns the settings that a file holds. A missing or blank file holds none."""
    if not content or not content.strip():
        return {}
    try:
        settings = json.loads(content, object_pairs_hook=_without_duplicates)
    except (ValueError, RecursionError) as error:
        raise MalformedError(f"it is not plain JSON ({error})") from None
    if not isinstance(settings, dict) or not isinstance(settings.get("hooks", {}), dict):
        raise MalformedError("it is not an object with `hooks` as an object")
    return settings


def format_settings(settings: Mapping[str, Any], previous: bytes | None) -> bytes:
    """Returns the content of a settings file, with the indentation and line ends of its previous content."""
    previous = previous or b""
    indent = "  "
    if found := re.search(rb"\n([ \t]+)\S", previous):
        indent = found[1].decode()
    text = json.dumps(settings, indent=indent, ensure_ascii=False) + "\n"
    if b"\r\n" in previous:
        text = text.replace("\n", "\r\n")
    return text.encode(errors="backslashreplace")


def _is_our_hook(entry: Any) -> bool:
    return isinstance(entry, dict) and bool(re.search(_OUR_COMMAND, str(entry.get("command"))))


def _is_group_with_our_hook(entry: Any) -> bool:
    if not isinstance(entry, dict) or not isinstance(entry.get("hooks"), list):
        return False
    return any(_is_our_hook(hook) for hook in entry["hooks"])


def _other_entries(entries: list[Any]) -> list[Any]:
    """Returns an event's entries without our hooks, and without the groups that held nothing else."""
    kept = []
    for entry in entries:
        if _is_our_hook(entry):
            continue
        if not _is_group_with_our_hook(entry):
            kept.append(entry)
        elif others := _other_entries(entry["hooks"]):
            kept.append(entry | {"hooks": others})
    return kept


def without_hooks(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the settings without gatedeck's hooks, and without the keys that held nothing else."""
    if not settings.get("hooks"):
        return dict(settings)
    hooks = {}
    for event, entries in settings["hooks"].items():
        if not isinstance(entries, list) or not entries:
            hooks[event] = entries
        elif others := _other_entries(entries):
            hooks[event] = others
    if hooks:
        return {**settings, "hooks": hooks}
    return {key: value for key, value in settings.items() if key != "hooks"}


def _command(vendor: Vendor, our_event: str, program: str) -> str:
    return f'{program} hook {our_event} --agent {vendor.name} --pid="$PPID"'


def _waiting_hook(vendor: Vendor, program: str) -> dict[str, Any]:
    """Returns the hook that runs in the background, and wakes the session by exiting with 2."""
    command = f"{_command(vendor, 'wait', program)}; [ $? != {WAKE_CODE} ] || exit 2"
    return {"type": "command", "timeout": _WEEK_SECONDS, "async": True, "asyncRewake": True, "command": command}


def _entry(vendor: Vendor, event: str, program: str) -> dict[str, Any]:
    """Returns gatedeck's entry for one of a vendor's events."""
    our_event = vendor.events[event]
    command = f"{_command(vendor, our_event, program)} || {vendor.hook_fallback}"
    hook = {**vendor.hook_options(event), "command": command}

    entry: dict[str, Any] = {}
    if our_event == "tool":
        entry["matcher"] = "|".join(vendor.edit_tools + vendor.shell_tools)
    elif our_event == "tool-end":
        entry["matcher"] = "|".join(vendor.edit_tools + vendor.shell_tools + vendor.prompting_tools)
    if event == vendor.wait_event:
        return {"hooks": [hook, _waiting_hook(vendor, program)]}
    if vendor.has_nested_hooks:
        return entry | {"hooks": [hook]}
    return entry | hook


def with_hooks(settings: Mapping[str, Any], vendor: Vendor, program: str = "gatedeck") -> dict[str, Any]:
    """Returns the settings with gatedeck's hooks, which replace any older ones for the same events."""
    hooks = dict(settings.get("hooks", {}))
    for event in vendor.events:
        entries = hooks.get(event, [])
        if not isinstance(entries, list):
            raise MalformedError(f"hooks.{event} is not a list")
        entry = _entry(vendor, event, program)
        if entry not in entries:
            hooks[event] = [*_other_entries(entries), entry]
    if vendor.has_nested_hooks or "version" in settings:
        return {**settings, "hooks": hooks}
    return {"version": 1, **settings, "hooks": hooks}
