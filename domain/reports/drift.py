"""Where the documents about a project have drifted from the project. All of it is a warning of `validate`."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.history.revisions import hashes_of, read_revisions, resolve_commits
from gatedeck.domain.model.definitions import Mission, Problem
from gatedeck.domain.reports.architecture import TEST_FILE, modules_now
from gatedeck.domain.sources.common.reader import Reader, UnreadableFileError
from gatedeck.domain.sources.mission_spec.documents import registries
from gatedeck.domain.sources.mission_spec.format import CURRENT_STATE, HISTORY_FILE, MISSION_FILE, PLAYBOOK
from gatedeck.domain.sources.mission_spec.headers import outdated_headers
from gatedeck.domain.sources.mission_spec.versions import contract_of
from gatedeck.domain.text import join_first, one_line, pluralize
from gatedeck.domain.vendors.registry import all_vendors
from gatedeck.domain.workspace import Workspace

_PATH_LIKE = r"\.?[\w@-][\w@.-]*(/[\w@.-]+)+/?|[\w-]+\.(md|ya?ml|json|toml|py|rs|go|[jt]sx?|sh|txt)"
_SHARE = r"(\d{1,6})\s*/\s*(\d{1,6})"
_CLAIM = rf"(?i)\b{_SHARE}\s*(pass|criteria|done_when)|(?:criteria|progress|done_when|완료 조건)\W{{1,6}}{_SHARE}"


def _names_an_agent(contributors: str) -> bool:
    names = [re.escape(name) for vendor in all_vendors() for name in vendor.contributor_names]
    return bool(re.search("|".join([*names, "llm"]), contributors, re.IGNORECASE))


def _warning(file: str, line: int | None, message: str, remedy: str = "correct it") -> Problem:
    return Problem("warning", file, line, message, remedy)


def _dead(checkout: Checkout, reference: str) -> str:
    """Why `path`, `path#symbol` or `path::symbol` leads nowhere. A git-ignored path may just not be built yet."""
    found = re.match(r"([^\s#:]+)(?:(?:#|::|:(?!\d))([^\s]+))?", reference.strip("` "))
    if not found or "://" in reference or not re.search(r"[./]", found[1]) or re.search(r"[*<{~$]", found[1]):
        return ""
    path = posixpath.normpath(found[1].lstrip("/"))
    if path.startswith(".."):
        return f"{path} is outside the workspace"
    if not os.path.lexists(checkout.storage.path(path)):
        return "" if checkout.git.is_ignored(path) else f"{path} is missing"
    words = re.findall(r"\w+", found[2] or "")
    content = checkout.find(path, read=True) if words and checkout.tree.entry(path).startswith("100") else None
    text = content.content.decode(errors="replace") if content and content.content is not None else None
    flags = re.IGNORECASE if path.endswith(".md") else 0
    return (
        f"{path} has no '{found[2]}'"
        if text is not None and not all(re.search(rf"\b{word}\b", text, flags) for word in words)
        else ""
    )


def _architecture(checkout: Checkout, modules: Sequence[Mapping[str, Any]]) -> Iterator[Problem]:
    by_path = {posixpath.normpath(module["path"]): module for module in modules if module["path"]}
    derived = modules_now(checkout) if by_path else {}
    names = {name for path, module in by_path.items() if path in derived for name in (module["id"], module["path"])}
    for path, module in by_path.items():
        place = module["file"], module["line"]
        if not os.path.lexists(checkout.storage.path(path)):
            yield _warning(*place, f"{path} is missing")
        if path in derived:
            actual = [by_path[other] for other in derived[path].imports if other in by_path]
            declared = set(module["depends_on"])
            if lacking := [other["id"] for other in actual if not declared & {other["id"], other["path"]}]:
                yield _warning(*place, f"{module['id']} imports {join_first(lacking)}, which its depends_on lacks")
            if unused := sorted(declared & names - {name for other in actual for name in (other["id"], other["path"])}):
                yield _warning(*place, f"{module['id']} no longer imports {join_first(unused)}")

    # In any language: files of the registered kinds, in the folders that the registered ones are under.
    files = checkout.tree.files(checkout.scope()) if by_path else {}
    kinds = {
        (path.partition("/")[0] if "/" in path else "", posixpath.splitext(path)[1])
        for path in by_path
        if path in files
    }
    folders = tuple(f"{path}/" for path in by_path)
    unlisted = [
        path
        for path in files
        if (path.partition("/")[0] if "/" in path else "", posixpath.splitext(path)[1]) in kinds
        and not (
            path in by_path
            or path.startswith(folders)
            or re.search(TEST_FILE, path)
            or path.endswith(("__init__.py", ".d.ts"))
        )
    ]
    if unlisted:
        yield _warning(
            modules[0]["file"],
            None,
            f"the registry lacks {join_first(unlisted, 10)}",
            "`gatedeck architecture` drafts their entries",
        )


def _registries(checkout: Checkout) -> Iterator[Problem]:
    known = registries(checkout)
    yield from map(Problem._make, known["problems"])
    yield from _architecture(checkout, known["modules"])
    for function in known["functions"]:
        symbol = (re.findall(r"\w+", function["name"].partition("(")[0]) or [""])[-1]
        outside = (":!.mission", ":!*.md", f":!{MISSION_FILE}", f":!{HISTORY_FILE}")
        if (
            symbol
            and checkout.git.query("grep", "--untracked", "-q", "-I", "-w", "-F", "-e", symbol, "--", ".", *outside)
            is None
        ):
            yield _warning(function["file"], function["line"], f"no source file has '{function['name']}'")
    for trace in known["traces"]:
        yield from (
            _warning(trace["file"], trace["line"], why)
            for ref in (*trace["code"], *trace["tests"])
            if (why := _dead(checkout, ref))
        )


def _lines(checkout: Checkout, file: str) -> Iterator[tuple[int, str]]:
    with suppress(UnreadableFileError):
        yield from enumerate(
            (Reader(checkout.storage).content(file) or b"").decode("utf-8-sig", "replace").splitlines(), 1
        )


def _dead_paths(checkout: Checkout, file: str) -> Iterator[Problem]:
    tops = set(checkout.storage.names(".")) if file == CURRENT_STATE else None
    everywhere = None
    for number, line in _lines(checkout, file):
        for path in (span for span in re.findall(r"`([^`\s]+)`", line) if re.fullmatch(_PATH_LIKE, span)):
            if "/" not in path:
                everywhere = everywhere or {
                    posixpath.basename(known) for known in checkout.tree.files(checkout.scope())
                }
            # A bare name may lie in any folder; and prose has slashes that are no paths, as in `origin/main`.
            is_a_path = (
                path not in (everywhere or ()) if "/" not in path else tops is None or path.partition("/")[0] in tops
            )
            if is_a_path and not path.startswith(("origin/", "@")) and (why := _dead(checkout, path)):
                yield _warning(file, number, why)


def _claims(evaluation: Evaluation, contract: Mission) -> Iterator[Problem]:
    met = {status.id for status in evaluation.board.gates if status.met()}
    actual = sum(gate in met for _, gate in contract.criteria), len(contract.criteria)
    is_open = any(status.gate.owner == contract.id for status in evaluation.board.gates)
    for number, line in _lines(evaluation.checkout, CURRENT_STATE) if is_open else ():
        claim = re.search(_CLAIM, line)
        if (
            claim
            and tuple(int(part) for part in claim.group(1, 2, 4, 5) if part) != actual
            and not re.search(r"(?i)\btests?\b", line)
        ):
            yield _warning(
                CURRENT_STATE,
                number,
                f"it says '{one_line(claim[0])}', but {actual[0]} of {actual[1]} criteria are met",
            )
            return


def _metadata(evaluation: Evaluation, contract: Mission) -> Iterator[Problem]:
    history, remedy = evaluation.definitions.history, "`gatedeck record` brings it up to date"
    for file, line, _ in outdated_headers(evaluation.checkout.storage, contract, contract.version):
        yield _warning(file, line, f"its version or title is not that of {contract.file}", remedy)
    lineage = contract.notes.lineage
    if lineage.get("history", HISTORY_FILE).removeprefix("./") != HISTORY_FILE:
        yield _warning(
            contract.file, contract.line, f"lineage.history names {lineage['history']}, but only {HISTORY_FILE} is read"
        )
    if not history:
        return
    if lineage.get("total_revisions", str(history["total"])) != str(history["total"]):
        yield _warning(
            contract.file,
            contract.line,
            f"lineage.total_revisions is {lineage['total_revisions']}, but the history has {history['total']}",
            remedy,
        )
    if history["title"] and history["title"] != contract.title:
        yield _warning(HISTORY_FILE, history["meta_line"], f"mission_title is not the title in {contract.file}", remedy)
    if re.search(r"(?i)single[- ]user|solo|local[- ](first|only)|personal", history["mode"]) and _names_an_agent(
        history["contributors"]
    ):
        yield _warning(
            HISTORY_FILE,
            history["meta_line"],
            "tracking_mode speaks of one user, but agents are among the contributors",
        )


def _related_commits(workspace: Workspace) -> Iterator[Problem]:
    named = [(short, revision["line"]) for revision in read_revisions(workspace) for short in hashes_of(revision)]
    if not named or workspace.git.is_shallow():
        return
    commits = resolve_commits(workspace, (short for short, _ in named))
    reachable = set((workspace.git.query("rev-list", "HEAD") or "").split()) if commits else set()
    uses = Counter(commits[short].id for short, _ in named if short in commits)
    for what, found in {
        "not in this repository": [pair for pair in named if pair[0] not in commits],
        "not in the history of HEAD": [
            pair for pair in named if pair[0] in commits and commits[pair[0]].id not in reachable
        ],
        "named more than once": [pair for pair in named if pair[0] in commits and uses[commits[pair[0]].id] > 1],
    }.items():
        if found:
            listed = join_first(dict(found))
            yield _warning(
                HISTORY_FILE, found[0][1], f"{pluralize(len(dict(found)), 'related commit')} {what}: {listed}", ""
            )


def drift(workspace: Workspace, evaluation: Evaluation) -> Iterator[Problem]:
    checkout = evaluation.checkout
    for mission in evaluation.definitions.missions:
        for key, reference in mission.notes.design_refs.items():
            if why := _dead(checkout, reference):
                yield _warning(mission.file, mission.notes.design_refs_line, f"design_refs.{key}: {why}")
    yield from (
        *_registries(checkout),
        *_dead_paths(checkout, PLAYBOOK),
        *_dead_paths(checkout, CURRENT_STATE),
        *_related_commits(workspace),
    )
    if contract := contract_of(evaluation.definitions):
        yield from (*_claims(evaluation, contract), *_metadata(evaluation, contract))
