"""Reads the entries of `mission-history.yaml`, and the commits that they name."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gatedeck.domain.digest import digest
from gatedeck.domain.sources.mission_spec.documents import Revision, revisions
from gatedeck.domain.text import markdown_text
from gatedeck.domain.workspace import Workspace

_SHORT_HASH_LENGTH = 10
_DATE_LENGTH = len("YYYY-MM-DD")


class Commit(NamedTuple):
    """Describes a commit. `day` is the committer's own calendar day, and `time` is in seconds since the epoch."""

    id: str
    day: str
    time: int
    author: str
    subject: str

    @property
    def short(self) -> str:
        return self.id[:_SHORT_HASH_LENGTH]


def read_revisions(workspace: Workspace) -> list[Revision]:
    """Gives the entries of the history, newest first."""
    return revisions(workspace.storage, workspace.cache)


def hashes_of(revision: Revision) -> list[str]:
    """Gives the hashes of a revision's related commits, without the note that people may write after one."""
    hashes = []
    for text in revision["related_commits"]:
        if found := re.match(r"[0-9a-fA-F]{7,64}\b", text.strip()):
            hashes.append(found[0].lower())
    return hashes


def list_commits(workspace: Workspace, *options: str, stdin: str = "") -> list[Commit]:
    log = workspace.git.run("log", "--format=%H%x00%cs%x00%ct%x00%an%x00%s", *options, stdin=stdin.encode())
    rows = (row.split("\0") for row in log.split("\n") if row)
    return [Commit(commit, day, int(time), author, subject) for commit, day, time, author, subject in rows]


def resolve_commits(workspace: Workspace, hashes: Iterable[str]) -> dict[str, Commit]:
    """Maps each abbreviated hash to its commit. It leaves out those that name no commit in this repository."""
    wanted = sorted(set(hashes))
    if not wanted:
        return {}
    answers = workspace.git.run("cat-file", "--batch-check", stdin="".join(f"{short}\n" for short in wanted).encode())
    full_hashes = {
        short: answer.split()[0]
        for short, answer in zip(wanted, answers.splitlines(), strict=True)
        if " commit " in answer
    }
    key = digest(full_hashes)
    known = workspace.cache.get("commits", key)
    if known is None:
        known = []
        if full_hashes:
            known = list_commits(workspace, "--no-walk", "--stdin", stdin="\n".join(full_hashes.values()))
        workspace.cache.put("commits", key, known)
    commits = {row[0]: Commit._make(row) for row in known}
    return {short: commits[commit] for short, commit in full_hashes.items()}


def changelog(revisions: Sequence[Revision]) -> str:
    headings = {"added": "Added", "modified": "Changed", "removed": "Removed"}
    lines = ["# Changelog"]
    for revision in revisions:
        title = markdown_text(revision["version"])
        if revision["time"]:
            title += f" - {revision['time'][:_DATE_LENGTH]}"
        intent = markdown_text(revision["intent"])
        if revision["breaking"]:
            intent = f"**Breaking.** {intent}"
        lines += ["", f"## {title}", "", intent]
        groups: dict[str, list[str]] = defaultdict(list)
        for verb, items in revision["changes"].items():
            groups[headings.get(verb, "Changed")] += items
        for heading in headings.values():
            if not groups[heading]:
                continue
            lines += ["", f"### {heading}", "", *(f"- {markdown_text(item)}" for item in groups[heading])]
    return "\n".join(lines)
