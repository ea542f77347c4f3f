"""Which rule puts a file in or out of a gate's scope."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from gatedeck.domain.model.definitions import Gate, Glob
from gatedeck.domain.model.scope import Scope, bookkeeping, last_match
from gatedeck.domain.work.context import MissionContext


def _named(rule: Glob, key: str) -> str:
    return f"'{rule.text}' ({rule.origin or key})"


def rule_for(gate: Gate, context: MissionContext, path: str) -> tuple[bool, str]:
    """Whether the path is in the scope, and why."""
    listed = last_match(gate.paths, path)
    excluded = last_match(gate.exclude_paths, path)
    if not context.tree.entry(path):
        return False, "git ignores it" if context.checkout.git.is_ignored(path) else "there is no such file"
    if path in context.scope(gate):
        restored = f", and {_named(excluded, 'exclude_paths')} brings it back" if excluded else ""
        return True, (f"{_named(listed, 'paths')} matches" if listed else "the gate has no `paths`") + restored
    if gate.paths and (listed is None or listed.negated):
        return False, f"{_named(listed, 'paths')} takes it out" if listed else "no pattern of `paths` matches"
    if excluded and not excluded.negated:
        return False, f"{_named(excluded, 'exclude_paths')} takes it out"
    if bookkeeping(path):
        return False, "it is bookkeeping, which counts only where `paths` names it"
    return False, "it is in the fence of a sibling that this sub-mission does not depend on"


def _hidden(gate: Gate, context: MissionContext) -> Iterator[tuple[str, Glob]]:
    for path in context.tree.files(Scope(gate.paths)) if gate.exclude_paths else ():
        if (rule := last_match(gate.exclude_paths, path)) and not rule.negated:
            yield path, rule


def hidden_counts(gate: Gate, context: MissionContext) -> Counter[str]:
    """For each rule, how many files it takes out of the scope."""
    return Counter(_named(rule, "exclude_paths") for _, rule in _hidden(gate, context))


def carved_and_uncovered(gate: Gate, context: MissionContext, gates: Sequence[Gate]) -> dict[str, list[str]]:
    """For each carve-out, the files that it takes from this gate and that no check of its capability covers."""
    if not any(rule.origin.startswith("carved") for rule in gate.exclude_paths):
        return {}
    before = Scope(gate.paths, tuple(rule for rule in gate.exclude_paths if not rule.origin.startswith("carved")))
    alike = [context.scope(other) for other in gates if other.notes.get("uses") == gate.notes["uses"]]
    lost = defaultdict(list)
    for path, rule in _hidden(gate, context):
        if path in before and not any(path in scope for scope in alike):
            lost[rule.origin].append(path)
    return lost
