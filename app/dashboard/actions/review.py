"""The key that opens the review screen, and what the reviewer's choice there does."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from gatedeck.app.dashboard.actions.base import KeyActions, Step, not_done
from gatedeck.domain import api
from gatedeck.domain.errors import RefusedError
from gatedeck.domain.model.review import LAND, SEND_BACK


class ReviewKeys(KeyActions):
    def review(self) -> Step:
        workspace, name = api.where_the_work_is(self._workspace, self._owner_id())
        page = api.review_page(workspace, name)

        def land() -> str:
            passed = api.pass_page(workspace, page.work, page.binding, wake=False, actor=self._actor)
            # Never remove the worktree that this dashboard runs in.
            keep = workspace.root == self._own_workspace.root and workspace.git.layout.is_linked_worktree
            # The page has shown the accepted risks, and its binding covers them.
            done = api.land(
                workspace, page.work, passed, with_risks=True, keep=keep, actor=self._actor, options=self._options
            )
            if done.error:
                raise done.error
            if done.told:
                raise RefusedError(f"{not_done(done.board)}. {done.told} is told to fix that.")
            if not done.summary:
                raise not_done(done.board)
            return done.summary

        def act(choice: str, values: Mapping[str, str]) -> str:
            if choice == SEND_BACK:
                api.send_back(workspace, page.work, seen=page.binding, actor=self._actor)
                return f"Sent back: {page.title}. It stays open until you pass it."
            if choice != LAND:
                api.pass_page(workspace, page.work, page.binding, wake=True, actor=self._actor)
                return f"Passed: {page.title}."
            with api.landing(workspace.git):
                return land()

        return Step(act, review=(page, partial(api.save_review_draft, workspace, page.work)))
