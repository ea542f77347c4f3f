"""Which rule puts a file in or out of a gate's scope."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from gatedeck.domain.model.definitions import Gate, Glob, Globs, Owner
from gatedeck.domain.model.patterns import last_match
from gatedeck.domain.work.context import MissionContext


def _named(rule: Glob, key: str) -> str:
    return f"'{rule.text}' ({rule.origin or key})"


def rule_for(gate: Gate, context: MissionContext, path: str) -> tuple[bool, str]:
    """Whether the path is in the scope, and why."""
    scope = context.scope(gate)
    listed = last_match(scope.paths, path)
    excluded = last_match(scope.exclude_paths, path)
    for submodule in context.tree.submodules:
        if path.startswith(f"{submodule}/"):
            is_inside, why = rule_for(gate, context, submodule)
            return is_inside, f"it is in the submodule {submodule}, and {why}"
    if not context.tree.entry(path):
        return False, "git ignores it" if context.checkout.git.is_ignored(path) else "there is no such file"
    if path in scope:
        restored = f", and {_named(excluded, 'exclude_paths')} brings it back" if excluded else ""
        return True, (f"{_named(listed, 'paths')} matches" if listed else "the gate has no `paths`") + restored
    if gate.paths and (listed is None or listed.negated):
        return False, f"{_named(listed, 'paths')} takes it out" if listed else "no pattern of `paths` matches"
    if excluded and not excluded.negated:
        return False, f"{_named(excluded, 'exclude_paths')} takes it out"
    if path in context.checkout.metadata:
        return False, "it is metadata, which counts only where `paths` names it"
    return False, "it is in the fence of a sibling that this sub-mission does not depend on"


def _hidden(gate: Gate, context: MissionContext) -> Iterator[tuple[str, Glob]]:
    for path in context.tree.files(context.checkout.scope(gate.paths)) if gate.exclude_paths else ():
        if (rule := last_match(gate.exclude_paths, path)) and not rule.negated:
            yield path, rule


def hidden_counts(gate: Gate, context: MissionContext) -> Counter[str]:
    """For each rule, how many files it takes out of the scope."""
    return Counter(_named(rule, "exclude_paths") for _, rule in _hidden(gate, context))


def carved_and_uncovered(gate: Gate, context: MissionContext, gates: Sequence[Gate]) -> dict[str, list[str]]:
    """For each carve-out, the files that it takes from this gate and that no check of its capability covers."""
    if not any(rule.is_carve_out for rule in gate.exclude_paths):
        return {}
    before = context.checkout.scope(gate.paths, tuple(rule for rule in gate.exclude_paths if not rule.is_carve_out))
    alike = [context.scope(other) for other in gates if other.notes.capability == gate.notes.capability]
    lost = defaultdict(list)
    for path, rule in _hidden(gate, context):
        if path in before and not any(path in scope for scope in alike):
            lost[rule.origin].append(path)
    return lost


def _patterns(globs: Globs | None) -> str:
    return ", ".join(glob.text for glob in globs or ())


def fence_in_words(context: MissionContext, owner: Owner) -> str:
    lists = {
        "allowed": "" if owner.fence is None else _patterns(owner.fence) or "nothing",
        "shared": _patterns(context.mission.shared_paths),
        "granted": _patterns(context.granted(owner.id)),
        "forbidden": ", ".join(map(_patterns, context.policy(owner.id).forbidden_lists)),
    }
    return "\n".join(f"{name}: {patterns}" for name, patterns in lists.items() if patterns)


def scope_in_words(gate: Gate, context: MissionContext) -> str:
    default = "the whole tree, less metadata"
    if gate.owner in context.subs:
        default += " and the fences of siblings that it does not depend on"
    return _patterns(gate.paths) or default
