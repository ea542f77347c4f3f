"""Finds where a project's documents have drifted from the project. `validate` reports each as a warning."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.git.absence import Absence, absent_at
from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.history.revisions import hashes_of, read_revisions, resolve_commits
from gatedeck.domain.model.definitions import Mission, Problem
from gatedeck.domain.reports.architecture import REGULAR_FILE_MODE, TEST_FILE, modules_now
from gatedeck.domain.sources.common.reader import Reader, UnreadableFileError
from gatedeck.domain.sources.mission_spec.documents import registries
from gatedeck.domain.sources.mission_spec.format import CURRENT_STATE, HISTORY_FILE, MISSION_FILE, PLAYBOOK
from gatedeck.domain.sources.mission_spec.headers import outdated_headers
from gatedeck.domain.sources.mission_spec.versions import contract_of
from gatedeck.domain.text import join_first, one_line, pluralize
from gatedeck.domain.vendors.registry import all_vendors
from gatedeck.domain.workspace import Workspace

_PATH_LIKE = r"\.?[\w@-][\w@.-]*(/[\w@.-]+)+/?|[\w-]+\.(md|ya?ml|json|toml|py|rs|go|[jt]sx?|sh|txt)"
_FRACTION = r"(\d{1,6})\s*/\s*(\d{1,6})"
_STATED_PROGRESS = (
    rf"(?i)\b{_FRACTION}\s*(pass|criteria|done_when)|(?:criteria|progress|done_when|완료 조건)\W{{1,6}}{_FRACTION}"
)


def _names_an_agent(contributors: str) -> bool:
    names = [re.escape(name) for vendor in all_vendors() for name in vendor.contributor_names]
    return bool(re.search("|".join([*names, "llm"]), contributors, re.IGNORECASE))


def _warning(file: str, line: int | None, message: str, remedy: str = "correct it") -> Problem:
    return Problem("warning", file, line, message, remedy)


def _why_broken(checkout: Checkout, reference: str) -> str:
    """Tells why `path`, `path#symbol` or `path::symbol` leads nowhere, or gives "" if nothing is wrong.

    A missing path that git ignores is not reported, because it may just not be built yet.
    """
    found = re.match(r"([^\s#:]+)(?:(?:#|::|:(?!\d))([^\s]+))?", reference.strip("` "))
    if not found or "://" in reference or not re.search(r"[./]", found[1]) or re.search(r"[*<{~$]", found[1]):
        return ""
    path = posixpath.normpath(found[1].lstrip("/"))
    if path.startswith(".."):
        return f"{path} is outside the workspace"
    if absent_at(path, checkout.tree.absent, is_missing=True):
        return ""
    if not os.path.lexists(checkout.storage.path(path)):
        if checkout.git.is_ignored(path):
            return ""
        return f"{path} is missing"
    words = re.findall(r"\w+", found[2] or "")
    if not words or not checkout.tree.entry(path).startswith(REGULAR_FILE_MODE):
        return ""
    file = checkout.find(path, read=True)
    if not file or file.content is None:
        return ""
    text = file.content.decode(errors="replace")
    flags = re.IGNORECASE if path.endswith(".md") else 0
    if all(re.search(rf"\b{word}\b", text, flags) for word in words):
        return ""
    return f"{path} has no '{found[2]}'"


def _top_folder_and_extension(path: str) -> tuple[str, str]:
    top_folder = path.partition("/")[0] if "/" in path else ""
    return top_folder, posixpath.splitext(path)[1]


def _architecture(checkout: Checkout, modules: Sequence[Mapping[str, Any]]) -> Iterator[Problem]:
    by_path = {posixpath.normpath(module["path"]): module for module in modules if module["path"]}
    if not by_path:
        return
    derived = modules_now(checkout)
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
            imported = {name for other in actual for name in (other["id"], other["path"])}
            if unused := sorted(declared & (names - imported)):
                yield _warning(*place, f"{module['id']} no longer imports {join_first(unused)}")

    # In any language, a file should be listed if a listed file has the same top folder and extension.
    files = checkout.tree.files(checkout.scope())
    kinds = {_top_folder_and_extension(path) for path in by_path if path in files}
    folders = tuple(f"{path}/" for path in by_path)
    unlisted = [
        path
        for path in files
        if _top_folder_and_extension(path) in kinds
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


def _may_be_in_source(checkout: Checkout, symbol: str) -> bool:
    if any(cause is not Absence.LFS for cause in checkout.tree.absent.values()):
        return True
    excluded = (":!.mission", ":!*.md", f":!{MISSION_FILE}", f":!{HISTORY_FILE}")
    search = ("-q", "-I", "-w", "-F", "-e", symbol, "--", ".", *excluded)
    # Git cannot search untracked files and submodules in one call.
    if checkout.git.query("grep", "--untracked", "--no-recurse-submodules", *search) is not None:
        return True
    return bool(checkout.tree.submodules) and checkout.git.query("grep", "--recurse-submodules", *search) is not None


def _registries(checkout: Checkout) -> Iterator[Problem]:
    known = registries(checkout)
    yield from map(Problem._make, known["problems"])
    yield from _architecture(checkout, known["modules"])
    for function in known["functions"]:
        words = re.findall(r"\w+", function["name"].partition("(")[0])
        if not words:
            continue
        if not _may_be_in_source(checkout, words[-1]):
            yield _warning(function["file"], function["line"], f"no source file has '{function['name']}'")
    for trace in known["traces"]:
        for reference in (*trace["code"], *trace["tests"]):
            if why := _why_broken(checkout, reference):
                yield _warning(trace["file"], trace["line"], why)


def _lines(checkout: Checkout, file: str) -> Iterator[tuple[int, str]]:
    with suppress(UnreadableFileError):
        content = Reader(checkout.storage).content(file) or b""
        yield from enumerate(content.decode("utf-8-sig", "replace").splitlines(), 1)


def _broken_paths(checkout: Checkout, file: str) -> Iterator[Problem]:
    top_names = set(checkout.storage.names(".")) if file == CURRENT_STATE else None
    base_names: set[str] = set()
    for number, line in _lines(checkout, file):
        for path in re.findall(r"`([^`\s]+)`", line):
            if not re.fullmatch(_PATH_LIKE, path):
                continue
            if "/" in path:
                # Prose has slashes that are not paths, as in `origin/main`.
                should_check = top_names is None or path.partition("/")[0] in top_names
            else:
                # A bare name may be in any folder.
                if not base_names:
                    base_names = {posixpath.basename(known) for known in checkout.tree.files(checkout.scope())}
                should_check = path not in base_names
            if not should_check or path.startswith(("origin/", "@")):
                continue
            if why := _why_broken(checkout, path):
                yield _warning(file, number, why)


def _stated_progress(evaluation: Evaluation, contract: Mission) -> Iterator[Problem]:
    met = {status.id for status in evaluation.board.gates if status.met()}
    met_count = sum(gate in met for _, gate in contract.criteria)
    total = len(contract.criteria)
    is_open = any(status.gate.owner == contract.id for status in evaluation.board.gates)
    if not is_open:
        return
    for number, line in _lines(evaluation.checkout, CURRENT_STATE):
        found = re.search(_STATED_PROGRESS, line)
        if not found or re.search(r"(?i)\btests?\b", line):
            continue
        stated = tuple(int(part) for part in found.group(1, 2, 4, 5) if part)
        if stated != (met_count, total):
            message = f"it says '{one_line(found[0])}', but {met_count} of {total} criteria are met"
            yield _warning(CURRENT_STATE, number, message)
            return


def _metadata(evaluation: Evaluation, contract: Mission) -> Iterator[Problem]:
    history = evaluation.definitions.history
    remedy = "`gatedeck record` brings it up to date"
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
    is_single_user = re.search(r"(?i)single[- ]user|solo|local[- ](first|only)|personal", history["mode"])
    if is_single_user and _names_an_agent(history["contributors"]):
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
    resolved = [(short, line) for short, line in named if short in commits]
    faults = {
        "not in this repository": [(short, line) for short, line in named if short not in commits],
        "not in the history of HEAD": [(short, line) for short, line in resolved if commits[short].id not in reachable],
        "named more than once": [(short, line) for short, line in resolved if uses[commits[short].id] > 1],
    }
    for what, found in faults.items():
        if found:
            listed = join_first(dict(found))
            yield _warning(
                HISTORY_FILE, found[0][1], f"{pluralize(len(dict(found)), 'related commit')} {what}: {listed}", ""
            )


def drift(workspace: Workspace, evaluation: Evaluation) -> Iterator[Problem]:
    checkout = evaluation.checkout
    for mission in evaluation.definitions.missions:
        for key, reference in mission.notes.design_refs.items():
            if why := _why_broken(checkout, reference):
                yield _warning(mission.file, mission.notes.design_refs_line, f"design_refs.{key}: {why}")
    yield from (
        *_registries(checkout),
        *_broken_paths(checkout, PLAYBOOK),
        *_broken_paths(checkout, CURRENT_STATE),
        *_related_commits(workspace),
    )
    if contract := contract_of(evaluation.definitions):
        yield from (*_stated_progress(evaluation, contract), *_metadata(evaluation, contract))
