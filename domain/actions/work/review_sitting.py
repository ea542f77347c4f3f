"""A human's review in one sitting: the page, the unsent comments, and the one decision that ends it."""

from gatedeck.domain.actions.decide.approve import approve
from gatedeck.domain.actions.work.complete import complete
from gatedeck.domain.actions.work.finish.action import finish_all
from gatedeck.domain.actions.work.finish.candidate import commit_or_refuse, gates_to_meet
from gatedeck.domain.actions.work.finish.locate import locate
from gatedeck.domain.actions.work.finish.pull_request import goes_by_pull_request
from gatedeck.domain.actions.work.finish.queue import FinishResult
from gatedeck.domain.actions.work.finish.uncommitted import uncommitted_work
from gatedeck.domain.actions.work.review import reply, review, review_status
from gatedeck.domain.agents.launches import LaunchFiles, autopilot_lock
from gatedeck.domain.agents.wake import wake_everywhere, without_waking
from gatedeck.domain.checkouts.update import checkout_of
from gatedeck.domain.errors import ChangedError, GatedeckError
from gatedeck.domain.evaluation.current_work import work_in_hand
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.board import FAILED
from gatedeck.domain.model.changes import Changes
from gatedeck.domain.model.records import Record, Snapshot
from gatedeck.domain.model.review import ReviewDraft, ReviewPage
from gatedeck.domain.model.run_options import DEFAULTS, RunOptions
from gatedeck.domain.reports import review_page as pages
from gatedeck.domain.system.run_locks import is_locked
from gatedeck.domain.text import join_first, one_line
from gatedeck.domain.work.comments import at_its_current_place, open_comments
from gatedeck.domain.work.review_drafts import read_draft, write_draft
from gatedeck.domain.workspace import Workspace


def where_the_work_is(workspace: Workspace, name: str | None) -> tuple[Workspace, str | None]:
    """Gives the checkout that has this work or this branch, and the name of the work there."""
    try:
        branch, _, owner_id = locate(workspace, workspace.evaluate(), name, "")
    except GatedeckError:
        return workspace, name
    root = checkout_of(workspace.git, branch)
    if not root or root == workspace.root:
        return workspace, name if name != branch else owner_id or None
    return Workspace(root), owner_id or None


class _Work:
    """The work under review, as it stands now."""

    def __init__(self, workspace: Workspace, name: str | None) -> None:
        self.workspace, self.evaluation = workspace, workspace.evaluate()
        self.status = review_status(self.evaluation, name or work_in_hand(self.evaluation, None).id)
        self.owner = self.evaluation.owner(self.status.gate.owner)
        self.context = self.evaluation.context(self.owner)
        self.changes = pages.changes_to_review(self.context, self.owner)
        if self.is_the_whole_branch:
            # Landing commits these too, even those that the change leaves out as a human's own.
            whole = self.context.tree.changes_since(Snapshot(self.evaluation.inputs.base.commit, {})) or {}
            self.changes |= {path: whole[path] for path in uncommitted_work(workspace) if path in whole}
        self.gates = [one for one in gates_to_meet(self.evaluation, self.owner).gates if one.id != self.status.id]
        self.binding = pages.page_binding(self.evaluation, self.changes, self.gates, self.status.id)
        self.launch = LaunchFiles(workspace.git).read()

    def refuse_if_changed(self, seen: str | None) -> None:
        if seen is not None and seen != self.binding:
            raise ChangedError(f"{self.owner.id} changed while you were reviewing; look at it again")

    @property
    def title(self) -> str:
        return title_of_work(self.evaluation, self.owner.id)

    @property
    def task(self) -> str:
        if self.owner is self.evaluation.project:
            return self.launch.task if self.launch else ""
        return "\n".join(dict.fromkeys(filter(None, (self.owner.title, self.owner.goal))))

    @property
    def has_autopilot(self) -> bool:
        """An autopilot merges the parts of its mission. The mission itself is the human's to merge."""
        mission_id = self.context.mission.id
        return (
            bool(self.launch)
            and self.owner.id != mission_id
            and is_locked(autopilot_lock(self.workspace.git, mission_id))
        )

    @property
    def is_the_whole_branch(self) -> bool:
        """A merge would bring the whole branch, so it follows only a review of all of it."""
        is_on_target = self.evaluation.checkout.target.is_checked_out
        return not is_on_target and self.evaluation.inputs.changed_files.keys() <= self.changes.keys()

    @property
    def obstacle(self) -> str:
        """Names what has failed already. A check that has only not run yet is run before the merge."""
        decided = pages.decisions_beside(self.gates)
        failed = [status.id for status in self.gates if status.state == FAILED and status not in decided]
        return (
            f"It cannot land while {join_first(failed)} fails. Comment with c, and X sends it back." if failed else ""
        )

    @property
    def landing(self) -> str:
        target = self.evaluation.checkout.target.name
        if self.has_autopilot:
            return "pass; autopilot merges it"
        if not self.is_the_whole_branch:
            return "pass and complete"
        if goes_by_pull_request(self.evaluation, target):
            return "pass and open a pull request"
        return f"pass and merge into {target}"


def review_page(workspace: Workspace, name: str | None = None) -> ReviewPage:
    work = _Work(workspace, name)
    context, checkout = work.context, work.evaluation.checkout
    draft = read_draft(workspace.storage, work.evaluation.board.branch, work.owner.id)
    return ReviewPage(
        work.owner.id,
        work.title,
        pages.summary_sections(work.evaluation, work.owner, work.task, work.gates),
        pages.changed_files(checkout, work.changes),
        pages.changed_files(checkout, pages.changes_since_review(work.status, context, work.changes)),
        [at_its_current_place(comment, context) for comment in open_comments(work.status.gate, context)],
        draft._replace(comments=[at_its_current_place(comment, context) for comment in draft.comments]),
        work.binding,
        work.landing,
        work.obstacle,
    )


def save_review_draft(workspace: Workspace, work_id: str, draft: ReviewDraft) -> None:
    write_draft(workspace.storage, workspace.git.query("branch", "--show-current") or "", work_id, draft)


def send_back(workspace: Workspace, name: str | None, *, seen: str | None = None, actor: Actor | None = None) -> Record:
    """Fails the review with the comments of its draft, and with those that are open still."""
    work = _Work(workspace, name)
    work.refuse_if_changed(seen)
    draft = read_draft(workspace.storage, work.evaluation.board.branch, work.owner.id)
    comments = [at_its_current_place(comment, work.context) for comment in draft.comments]
    with without_waking():
        for comment in open_comments(work.status.gate, work.context):
            if comment.id in draft.resolved:
                reply(workspace, work.owner.id, comment.id, resolve=True, actor=actor)
    adjudicate = work.status.is_escalated
    record = review(workspace, work.owner.id, passed=False, comments=comments, adjudicate=adjudicate, actor=actor)
    save_review_draft(workspace, work.owner.id, ReviewDraft(seen=draft.seen))
    return record


def land(
    workspace: Workspace,
    name: str | None,
    passed: Changes,
    *,
    with_risks: bool = False,
    keep: bool = False,
    actor: Actor | None = None,
    options: RunOptions = DEFAULTS,
) -> FinishResult:
    """Takes reviewed work as far as it can go: it commits, completes, merges and cleans up.

    `passed` is what `pass_page` gave. Nothing else is merged.
    """
    work = _Work(workspace, name)
    if work.has_autopilot:
        return FinishResult(
            f"{work.owner.id} has passed. Autopilot merges it.", work.evaluation.narrowed(work.owner), ()
        )
    if not work.is_the_whole_branch:
        done = complete(workspace, work.owner.id, actor=actor, options=options)
        return FinishResult(f"Completed {work.owner.id}." if done.record else "", done.board, done.outcomes)
    commit_or_refuse(workspace, work.title)
    tip = workspace.git.commit("HEAD")
    if _Work(workspace, name).changes != passed:
        raise ChangedError(f"{work.owner.id} changed after you passed it; look at it again")
    [result] = finish_all(
        workspace, [work.owner.id], tip=tip, with_risks=with_risks, keep=keep, actor=actor, options=options
    )
    return result


def pass_page(workspace: Workspace, name: str | None, seen: str, *, wake: bool, actor: Actor) -> Changes:
    """Records a human's yes to all that the page has shown, and gives those changes.

    Without `wake`, no agent is woken for it.
    """
    work = _Work(workspace, name)
    work.refuse_if_changed(seen)
    with without_waking():
        for status in pages.decisions_beside(work.gates):
            approve(workspace, status.id, actor=actor)
        is_asked_for = work.evaluation.board.gate(work.status.id) is not None
        if (is_asked_for or wake) and not work.status.met():
            review(workspace, work.owner.id, passed=True, adjudicate=work.status.is_escalated, actor=actor)
    if wake:
        wake_everywhere(workspace)
    return work.changes


def title_of_work(evaluation: Evaluation, name: str) -> str:
    """Gives the words for its commit. The project's own work is named by its task, or else by its branch."""
    owner, launch = evaluation.owner(name), LaunchFiles(evaluation.checkout.git).read()
    if owner is not evaluation.project:
        return one_line(owner.title or owner.id, 200)
    task = launch.task if launch else ""
    return one_line(task.partition("\n")[0], 200) or evaluation.board.branch or "The change"
