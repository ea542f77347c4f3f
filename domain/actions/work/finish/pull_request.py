"""Finishes work by a pull request: it completes the work, pushes its branch, and publishes the report."""

from gatedeck.domain.actions.work.complete import complete
from gatedeck.domain.actions.work.finish.candidate import Choices, commit_or_refuse, gates_to_meet
from gatedeck.domain.actions.work.finish.locate import Request
from gatedeck.domain.actions.work.finish.queue import FinishResult
from gatedeck.domain.actions.work.finish.uncommitted import commit_work, metadata_entries
from gatedeck.domain.checkouts.update import checkout_of, refuse_if_busy
from gatedeck.domain.errors import GitError, RefusedError
from gatedeck.domain.evaluation.current_work import work_in_hand
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.git.branches import ISOLATED_FOR
from gatedeck.domain.git.client import Git
from gatedeck.domain.git.forge import publish_pull_request, require_gh
from gatedeck.domain.git.merge import Merger
from gatedeck.domain.model.definitions import Owner
from gatedeck.domain.model.paths import LEDGER
from gatedeck.domain.model.run_options import RunOptions
from gatedeck.domain.reports.render import render
from gatedeck.domain.text import one_line
from gatedeck.domain.work.pull_requests import PULL_REQUESTS, PullRequest
from gatedeck.domain.workspace import Workspace

_ATTRIBUTES = b"# A review folds these records away.\n* linguist-generated=true gitlab-generated\n"


def goes_by_pull_request(evaluation: Evaluation, into: str) -> bool:
    """The parts of a mission are merged into its own branch here, and only that branch gets a pull request."""
    is_a_missions_branch = bool(evaluation.checkout.branches.setting(into, ISOLATED_FOR))
    return evaluation.project.notes.merge_method == "pull-request" and not is_a_missions_branch


def _remote(git: Git, request: Request) -> str:
    """Chooses as `git push` would. A new branch goes where its target comes from."""
    remotes = git.run("remote").split()
    keys = (f"branch.{request.branch}.pushRemote", "remote.pushDefault", f"branch.{request.branch}.remote")
    chosen = [
        *(git.query("config", key) for key in keys),
        "origin",
        git.query("config", f"branch.{request.into}.remote"),
    ]
    if found := next((name for name in (*chosen, *remotes[:1]) if name in remotes), None):
        return found
    raise RefusedError("a pull request needs a remote, and there is none; add one with `git remote add origin URL`")


def _commit_records(there: Workspace, evaluation: Evaluation, owner: Owner) -> None:
    mission = evaluation.context(owner).mission
    attributes = f"{LEDGER}/.gitattributes"
    if there.storage.names(LEDGER) and there.storage.content(attributes) is None:
        there.storage.write(attributes, _ATTRIBUTES)
        evaluation = there.evaluate()
    if entries := metadata_entries(there, evaluation, mission):
        commit_work(Git(there.git.top), list(entries), "Record the completion")


def _push(git: Git, remote: str, branch: str) -> None:
    # After a rebase, these replace only commits that this clone's branch has had.
    force = ("--force-with-lease", "--force-if-includes")
    try:
        git.run("push", "--quiet", "--set-upstream", *force, remote, f"refs/heads/{branch}:refs/heads/{branch}")
    except GitError as error:
        raise RefusedError(
            f"{branch} is not pushed, so there is no pull request: {one_line(str(error), 400)}"
        ) from None


def _title(there: Workspace, evaluation: Evaluation, owner: Owner) -> str:
    if owner is not evaluation.project:
        return owner.title or owner.id
    subjects = Merger(there.git).subjects(there.git.commit("HEAD"), evaluation.inputs.base.commit)
    return next(iter(subjects), evaluation.board.branch)


def finish_by_pull_request(
    workspace: Workspace, request: Request, choices: Choices, options: RunOptions
) -> FinishResult:
    branch, into, owner_id = request
    if branch == into:
        raise RefusedError(f"this work is on {into} itself; `gatedeck isolate` moves it to a branch for a pull request")
    if not (root := checkout_of(workspace.git, branch)):
        raise RefusedError(f"{branch} is not checked out; switch to it, and finish again")
    there = Workspace(root).going_into(into)
    remote = _remote(there.git, request)
    require_gh(root)
    refuse_if_busy(there.git, branch)
    commit_or_refuse(there, choices.commit)
    owner = work_in_hand(there.evaluate(), owner_id or None)
    tip = there.git.commit("HEAD")
    choices.refuse_other_tip(branch, tip)
    done = complete(there, owner.id, verify=choices.verify, actor=choices.actor, options=options)
    evaluation = there.evaluate()
    owner = evaluation.owner(owner.id)
    board = gates_to_meet(evaluation, owner)
    if done.record is None or not board.done:
        return FinishResult("", board, done.outcomes, branch=branch)
    # The report must be about what is pushed.
    commit_or_refuse(there, "")
    if there.git.commit("HEAD") != tip:
        raise RefusedError(f"{branch} got a commit while the checks ran, so nothing is pushed; finish again")
    title = _title(there, evaluation, owner)
    _commit_records(there, evaluation, owner)
    _push(there.git, remote, branch)
    evaluation = there.evaluate()
    report = render("markdown", evaluation, gates_to_meet(evaluation, evaluation.owner(owner.id)))
    url, is_new = publish_pull_request(root, into, title, report)
    PULL_REQUESTS.put(there.storage, branch, PullRequest(url, evaluation.checkout.tree.head))
    summary = f"{'Opened' if is_new else 'Updated'} {url}. Once it is merged, `gatedeck clean` removes {branch}."
    return FinishResult(summary, board, done.outcomes, branch=branch, pull_request=url)
