"""Judges whether a number satisfies a metric."""

from collections.abc import Mapping, Sequence
from math import isfinite
from typing import Any, NamedTuple


class Reading(NamedTuple):
    """The verdict on a value, with its wording. `ok` is None where only a human can decide."""

    ok: bool | None
    text: str


def number(value: float) -> str:
    return f"{value:.12g}"


def read_number(value: Any) -> float | None:
    """Reads a finite number, or gives None. True and false count as 1 and 0."""
    try:
        found = float({"true": 1, "false": 0}.get(str(value).strip().lower(), value))
    except (TypeError, ValueError, OverflowError):
        return None
    return found if isfinite(found) else None


def _higher_is_better(spec: Mapping[str, Any], baselines: Sequence[float]) -> bool | None:
    """Gives the metric's direction, or None if it is not stated and the signs do not all point the same way."""
    if "better" in spec:
        return bool(spec["better"] == "higher")
    if "builtin" in spec:
        return False
    signs = {before < spec["target"] for before in baselines if before != spec["target"]}
    if spec.get("min", 0) > 0 and "max" not in spec:
        signs.add(True)
    # A lone `max` caps a budget as often as a percentage, so it can only speak against a direction.
    if "max" in spec and "min" not in spec and True in signs:
        return None
    return signs.pop() if len(signs) == 1 else None


def assess(spec: Mapping[str, Any], value: float, before: float | None, baselines: Sequence[float]) -> Reading:
    """Judges a value.

    `before` is only shown. `baselines` includes the replaced ones, so that a new baseline cannot reverse the
    direction of a target.
    """
    shown = number(value)
    if before is not None:
        shown = f"{number(before)} → {shown}"
    if "min" in spec and value < spec["min"]:
        return Reading(False, f"{shown}, below min {number(spec['min'])}")
    if "max" in spec and value > spec["max"]:
        return Reading(False, f"{shown}, above max {number(spec['max'])}")
    limits = ", ".join(f"{key} {number(spec[key])}" for key in ("min", "max", "target") if key in spec)
    if "target" not in spec or value == spec["target"]:
        return Reading(True, f"{shown} ({limits})")

    bounded = "min" in spec or "max" in spec
    higher = _higher_is_better(spec, baselines)
    if higher is None and not bounded:
        return Reading(None, f"{shown} ({limits}); nothing says whether higher or lower is better")
    if higher is None or (value > spec["target"]) == higher:
        return Reading(True, f"{shown} ({limits})")
    if bounded and not spec.get("enforce_target"):
        return Reading(True, f"{shown} ({limits}); target not reached")
    side = "below" if higher else "above"
    return Reading(False, f"{shown}, {side} target {number(spec['target'])}")
