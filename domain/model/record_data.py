"""The keys that each kind of record has under `data`. Users have stored these, so none may be renamed.

Every record also has `branch` and `commit`, and a signed one has `signature`.
"""

from collections.abc import Mapping, Sequence
from typing import NotRequired, TypedDict

# For each path, its entry before and after.
StoredChanges = Mapping[str, Sequence[str]]


class StoredSnapshot(TypedDict):
    head: str
    dirty: StoredChanges


class StoredAsset(TypedDict):
    name: str
    path: str


class WithSnapshot(TypedDict, total=False):
    snapshot: StoredSnapshot


class ResultData(WithSnapshot, total=False):
    """What runs, evidence and reviews share. `definition` is the start of the gate's digest."""

    passed: bool
    definition: str
    value: float
    # The result in words, where an exit code does not say it.
    reading: str


class StoredFinding(TypedDict):
    """Something that the integrity gate found. `text` has names, but no command's output."""

    # Stays the same for as long as the test or the code that it is about does.
    key: str
    kind: str
    path: str
    line: int
    text: str
    # Whether only a human can settle it. Any other finding is a warning sign, which an explanation settles.
    needs_approval: bool


class TestCounts(TypedDict):
    passed: int
    failed: int
    skipped: int


class RunData(ResultData, total=False):
    command: str
    exit_code: int
    seconds: float
    timed_out: bool
    flaky: bool
    # Where each test's result is known: the counts, and the first few ids of the failed and the flaky ones.
    tests: TestCounts
    failed_tests: list[str]
    flaky_tests: list[str]
    # The files that the command wrote again without changing them.
    rewrites: list[str]
    # The command's program was not found.
    never_began: bool
    # The command that failed before the gate was redefined.
    failed_as: str
    # For a project check that failed: a digest of its failed tests or its output, by which two failures are compared.
    failure: str
    # For the integrity gate: what it found, and the digests of the checks that it tried, if it had to try any.
    findings: list[StoredFinding]
    checks: list[str]
    # The id of the task that an extension set.
    task: str


class VerdictData(ResultData):
    text: str
    assets: NotRequired[list[StoredAsset]]
    by_human: NotRequired[bool]
    # For a verdict on some work: the files that it had changed, and a digest of the edit to each.
    changes: NotRequired[StoredChanges]
    patches: NotRequired[Mapping[str, str]]


class EvidenceData(VerdictData):
    # The other tool's file whose pass a human adopted.
    adopted: NotRequired[str]
    # The keys of the integrity gate's findings that it explains.
    covers: NotRequired[list[str]]


class StoredComment(TypedDict):
    id: str
    path: str
    # The first and the last line, in the version of the file that `entry` names. Zero stands for the whole file.
    line: int
    last_line: int
    entry: str
    is_on_removed: bool
    text: str


class ReplyData(TypedDict):
    to: str
    text: str
    resolves: bool
    by_human: bool


class ReviewData(VerdictData):
    comments: NotRequired[list[StoredComment]]
    # The ids of the earlier comments that were open still.
    still_open: NotRequired[list[str]]
    findings: dict[str, str]
    self_review: bool
    since: str
    base: NotRequired[str]
    adjudicates: NotRequired[bool]


class PlanData(WithSnapshot, total=False):
    file: str
    terms: Mapping[str, Mapping[str, str]]


class DecisionData(PlanData):
    """An approval or a rejection. Only a decision on a plan has the plan's keys."""

    reason: str
    amended: list[str]
    # For an approval of a plan: the ids of the approvals before it, and a digest of the edit to each protected file.
    after: NotRequired[list[str]]
    changes: NotRequired[StoredChanges]
    patches: NotRequired[Mapping[str, str]]
    # For one on a branch: digests of the target's terms that it gives up.
    replaces: NotRequired[list[str]]
    # The keys of the integrity gate's findings that it decides.
    covers: NotRequired[list[str]]


class RiskData(TypedDict):
    reason: str
    until: str | None
    # The gate's state, reason and changed files when the risk was accepted.
    state: str
    over: str
    changed: Sequence[str] | None


class GrantData(TypedDict):
    paths: list[str]
    # Why the agent asked, and what the human added.
    asked: str
    reason: str


class WithdrawalData(TypedDict):
    reason: str


class StartData(WithSnapshot):
    """Only the first release wrote a `snapshot` here."""

    holder: str
    checkout: str
    taken_from: NotRequired[str]
    # The checkout that took the work over.
    takes_over: NotRequired[str]
    # What a direct change is to do.
    scope: NotRequired[str]


class ReleaseData(TypedDict):
    holder: str
    changes: StoredChanges


class CompletedGate(TypedDict):
    id: str
    state: str
    record: str | None
    command: NotRequired[str]
    exit_code: NotRequired[int]
    value: NotRequired[float]
    chosen_by: NotRequired[str]
    # Its result in words, and what a reviewer should see of it first.
    reading: NotRequired[str]
    remarks: NotRequired[list[str]]
    self_reported: NotRequired[bool]


class CompletionData(TypedDict):
    outcome: str
    risks: dict[str, str]
    since: str
    gates: list[CompletedGate]
    counts: dict[str, float | None]
    changes: StoredChanges
    content: str
    # For a mission: the last sequence number of each of its subjects.
    seen: NotRequired[dict[str, int]]
    # For a mission with a fence: the fingerprint of the files inside it.
    fenced_content: NotRequired[str]


class ReopeningData(TypedDict):
    gate: str


class BaselineData(TypedDict):
    value: float
    self_reported: bool
    reset: bool


class ChoiceData(TypedDict):
    gate: str
    command: str


class PublishedDelta(TypedDict):
    digest: str
    replaced: dict[str, str]


class SyncData(TypedDict):
    deltas: dict[str, PublishedDelta]
    dropped: list[str]


class CheckpointData(TypedDict):
    task: str
    task_text: str
    next: str
    completed: str
    evidence: str
    risk: str


class IsolationData(TypedDict):
    into: str
    # The blob id of each uncommitted file that was copied to the worktree.
    carried: dict[str, str]


class ClosingData(TypedDict):
    risks: dict[str, str]
    closes: bool


class RulingData(TypedDict):
    file: str
    status: str
    supersedes: str | None
    reason: str
    meaning: str


class StampData(TypedDict):
    of: str
