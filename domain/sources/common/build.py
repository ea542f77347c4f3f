"""The last step of every source: order the DAG, add the implied gates, and state the plan's terms."""

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import networkx as nx
from gatedeck.domain.digest import digest
from gatedeck.domain.model.definitions import (
    NO_NOTES,
    ExternalResult,
    Gate,
    Globs,
    Mission,
    Owner,
    Problem,
    SubMission,
    Terms,
    canonical_text,
)
from gatedeck.domain.sources.common.review_gate import review_gate
from gatedeck.domain.sources.common.schema import Document, near_miss
from gatedeck.domain.sources.common.shell_lint import script_problems
from gatedeck.domain.text import is_name

IMPLIED = ("plan", "scope", "completion")
BUILT_IN_METRICS = ("files_changed", "lines_added", "lines_removed", "lines_changed")


class Review(NamedTuple):
    per: str
    by: str


class Extras(NamedTuple):
    """What a source adds to a mission's draft: more terms of its plan, and the reviews that it asks for."""

    terms: dict[str, str] = {}
    review: Review | None = None


NO_EXTRAS = Extras()


def check_name(document: Document, line: int | None, what: str, name: str) -> None:
    if not is_name(name):
        document.error(line, f"'{name}' cannot be {what}", "use up to 100 letters, digits, `-`, `_` and `.`")


def make_gate(
    owner: str,
    name: str,
    kind: str,
    spec: Mapping[str, Any],
    place: tuple[str, int | None],
    *,
    title: str = "",
    paths: Globs = (),
    exclude_paths: Globs = (),
    external: ExternalResult | None = None,
) -> Gate:
    meaning = digest(
        kind, spec, [[glob.regex, glob.negated] for glob in paths], [[g.regex, g.negated] for g in exclude_paths]
    )
    title = title or spec.get("ask") or spec.get("run") or spec.get("file") or spec.get("uses") or name
    return Gate(
        f"{owner}/{name}", owner, kind, title.strip(), spec, meaning, *place, NO_NOTES, paths, exclude_paths, external
    )


def sh_command(document: Document, line: int | None, command: str) -> dict[str, Any]:
    """The spec of a command in another tool's key, which plain `sh` runs."""
    try:
        lexer = shlex.shlex(command, posix=False, punctuation_chars=True)
        piped = "|" in lexer and "pipefail" not in command
    except ValueError:
        piped = False
    if piped:
        remedy = "only the last command's exit code counts; wrap it in `bash -o pipefail -c`"
        document.warn(line, "a pipe can hide a failure", remedy)
    return {"run": command.strip(), "shell": "sh"}


def _error(problems: list[Problem], at: Owner | Gate, message: str, remedy: str) -> None:
    Document(at.file, problems).error(at.line, message, remedy)


def _acyclic_graph(
    nodes: Mapping[str, SubMission | Gate], needs: Mapping[str, Sequence[str]], problems: list[Problem]
) -> "nx.DiGraph[str]":
    """Unknown names and cycles are reported, and left out so that the rest can be shown."""
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(nodes)
    for node, others in needs.items():
        for other in others:
            if other in nodes:
                graph.add_edge(other, node)
            else:
                meant = near_miss(other, [name.lower() for name in nodes])
                remedy = next(
                    (f"did you mean {name}?" for name in nodes if name.lower() == meant), "correct or remove it"
                )
                _error(problems, nodes[node], f"{node} depends on {other}, which is not defined", remedy)
    for members in list(nx.strongly_connected_components(graph)):
        edges = [(a, b) for a in members for b in graph.successors(a) if b in members]
        if edges:
            names = [node for node in nodes if node in members]
            _error(problems, nodes[names[0]], f"dependency cycle among {', '.join(names)}", "remove one dependency")
            graph.remove_edges_from(edges)
    return graph


def _ordered(subs: Sequence[SubMission], problems: list[Problem]) -> list[SubMission]:
    by_id = {sub.id: sub for sub in subs}
    declared = {sub_id: position for position, sub_id in enumerate(by_id)}
    graph = _acyclic_graph(by_id, {sub.id: sub.depends_on for sub in subs}, problems)
    levels: dict[str, int] = {}
    upstream: dict[str, int] = {}
    for position, sub_id in enumerate(nx.lexicographical_topological_sort(graph, key=declared.__getitem__)):
        levels[sub_id], upstream[sub_id] = 0, 1 << position
        for other in graph.predecessors(sub_id):
            levels[sub_id] = max(levels[sub_id], levels[other] + 1)
            upstream[sub_id] |= upstream[other]
    return [by_id[sub_id]._replace(level=level, upstream=f"{upstream[sub_id]:x}") for sub_id, level in levels.items()]


def check_commands(gates: Sequence[Gate], problems: list[Problem]) -> None:
    problems += script_problems(gates)
    needs = {gate.id: gate.spec["needs"] for gate in gates if "needs" in gate.spec}
    if needs:
        _acyclic_graph({gate.id: gate for gate in gates}, needs, problems)


def _patterns(globs: Globs | None) -> str:
    return "\n".join(glob.text for glob in globs or ())


def _owner_terms(owner: Owner) -> dict[str, str]:
    terms = {
        "goal": owner.goal.strip(),
        "allowed_paths": "" if owner.fence is None else _patterns(owner.fence) or "(none)",
        "forbidden_paths": _patterns(owner.forbidden_paths),
    }
    if isinstance(owner, SubMission):
        terms |= {"sub-mission": owner.id, "title": owner.title}
        terms |= {f"dependency on {other}": other for other in owner.depends_on}
    else:
        terms |= {
            "criteria": "\n".join(f"{text.strip()} [{gate}]" for text, gate in sorted(owner.criteria)),
            "constraints": "\n".join(owner.constraints),
            "protected_paths": _patterns(owner.protected_paths),
            "shared_paths": _patterns(owner.shared_paths),
            "relay_decisions": "true" if owner.relay_decisions else "",
        }
    terms |= {f"gate {gate.name}": canonical_text(gate) or gate.title for gate in owner.gates}
    return {name: text for name, text in terms.items() if text}


def _as_hashed(globs: Globs | None) -> list[tuple[object, ...]] | None:
    """Gives the fields of each pattern that a `scope` gate's digest covers. Users' records rest on exactly these."""
    if globs is None:
        return None
    return [(glob.text, glob.regex, glob.prefix, glob.negated, glob.origin) for glob in globs]


def _implied_gates(owner: Owner, mission: Mission, problems: list[Problem]) -> list[Gate]:
    def implied(kind: str, title: str, *meaning: object) -> Gate:
        gate = make_gate(owner.id, kind, kind, {}, (owner.file, owner.line), title=title)
        return gate._replace(digest=digest(kind, *meaning))

    for gate in owner.gates:
        if gate.name in IMPLIED:
            _error(problems, gate, f"'{gate.name}' is the name of a gate that gatedeck adds", "rename yours")
    gates = [implied("plan", "The plan is approved")] if owner is mission else []
    if owner.fence is not None or owner.forbidden_paths:
        bounds = (owner.fence, owner.forbidden_paths, mission.fence, mission.forbidden_paths, mission.shared_paths)
        gates.append(implied("scope", "The work stays inside its fence", [_as_hashed(globs) for globs in bounds]))
    if mission.notes.is_permanent:
        return gates
    is_direct = owner is mission and mission.notes.is_direct
    has_gates = any(mission.all_gates()) if owner is mission else bool(owner.gates)
    if is_direct or not has_gates:
        gates.append(implied("completion", "The work is complete"))
    if not (is_direct or has_gates or (owner is mission and mission.criteria)):
        message = f"{owner.id} has no gates, so nothing checks that it is done"
        Document(owner.file, problems).warn(owner.line, message, "add one under `gates`")
    return gates


def _with_reviews(draft: Mission, extras: Extras) -> Mission:
    """A review is bound to its work's terms too: an amended plan has not been reviewed against."""
    if extras.review is None:
        return draft
    per, by = extras.review

    def gates(owner: Owner) -> tuple[Gate, ...]:
        wanted = (owner is draft) == (per == "mission" or not draft.sub_missions)
        return (*owner.gates, *([review_gate(owner, by, digest(_owner_terms(owner), extras.terms))] if wanted else ()))

    return draft._replace(
        gates=gates(draft), sub_missions=tuple(sub._replace(gates=gates(sub)) for sub in draft.sub_missions)
    )


def assemble(draft: Mission, problems: list[Problem], extras: Extras = NO_EXTRAS) -> Mission:
    draft = _with_reviews(draft, extras)
    subs = _ordered(draft.sub_missions, problems)
    check_commands(list(draft.all_gates()), problems)
    for gate_id, count in Counter(gate.id for gate in draft.all_gates()).items():
        if count > 1:
            _error(problems, draft, f"{gate_id} is the name of a gate that gatedeck adds", "rename yours")
    owners: list[Owner] = [draft, *subs]
    terms: Terms = {owner.id: _owner_terms(owner) for owner in owners}
    more = {name: text for name, text in extras.terms.items() if text}
    terms = {**terms, draft.id: {"mission": draft.id, **terms[draft.id], **more}}
    gates = (*_implied_gates(draft, draft, problems), *draft.gates)
    subs = [sub._replace(gates=(*_implied_gates(sub, draft, problems), *sub.gates)) for sub in subs]
    broken = any(problem.severity == "error" for problem in problems)
    return draft._replace(gates=gates, sub_missions=tuple(subs), terms=terms, digest=digest(terms), broken=broken)
