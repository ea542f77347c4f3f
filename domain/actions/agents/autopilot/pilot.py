"""Moves each part of a mission one step on. It keeps no state that a restart would need: each round reads it again."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from gatedeck.domain.actions.agents.autopilot.judge import AUTOPILOT, judge
from gatedeck.domain.actions.agents.autopilot.part import Part
from gatedeck.domain.actions.agents.launch import isolate_in_worktree, start_agent
from gatedeck.domain.actions.work.finish.action import finish_all
from gatedeck.domain.actions.work.finish.candidate import ConflictError, RiskError
from gatedeck.domain.actions.work.finish.queue import FinishResult
from gatedeck.domain.actions.work.finish.setback import Setback, merge_setback
from gatedeck.domain.actions.work.finish.uncommitted import commit_work, uncommitted_work
from gatedeck.domain.agents.conflicts import conflict_message, unresolved_files
from gatedeck.domain.agents.messages import ledger_time
from gatedeck.domain.agents.wake import tell, wake_agents
from gatedeck.domain.errors import GatedeckError, RefusedError
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.model.agents import WAITING
from gatedeck.domain.model.board import BLOCKED, MissionStatus, SubStatus
from gatedeck.domain.model.launching.autopilot import LANDED, NEEDS_YOU, WORKING, Limits, PartReport
from gatedeck.domain.model.launching.autopilot import WAITING as NOT_BEGUN
from gatedeck.domain.model.launching.launch import LAUNCH, Launch, LaunchSettings
from gatedeck.domain.model.run_options import RunOptions
from gatedeck.domain.text import join_first, one_line, pluralize, shell_word
from gatedeck.domain.workspace import Workspace


class Pilot:
    """`home` is the checkout of the mission's own branch, which the parts are cut from and merged into."""

    def __init__(
        self,
        home: Workspace,
        template: Launch,
        limits: Limits,
        reports: dict[str, PartReport],
        on_report: Callable[[PartReport], None],
        options: RunOptions,
    ) -> None:
        self._home, self._template, self._limits, self._options = home, template, limits, options
        self.reports, self._on_report = reports, on_report
        self._branch = home.git.run("branch", "--show-current").strip()
        self._free_jobs = 0
        # Each conflict is handed over once at no cost. It is known by its part and its target's commit.
        self._conflicts: set[tuple[str, str]] = set()
        # For each part that a human must help: how things stood then. Nothing is tried again until that changes.
        self._refused_at: dict[str, object] = {}

    def report(self, part_id: str, **fields: Any) -> None:
        before = self.reports.get(part_id) or PartReport(part_id)
        self.reports[part_id] = now = before._replace(**fields)
        if now != before:
            self._on_report(now)

    # Agents

    def _obstacle(self) -> str:
        """Says why no agent may begin a turn now."""
        spent = sum(report.cost for report in self.reports.values())
        if self._limits.cost is not None and spent >= self._limits.cost:
            return f"the agents have cost ${spent:.2f}, and the limit is ${self._limits.cost:.2f}"
        return ""

    def _takes_a_job(self, part: Part) -> bool:
        if obstacle := self._obstacle():
            self._needs_human(part, Setback(obstacle))
            return False
        if self._free_jobs < 1:
            self.report(part.id, state=NOT_BEGUN, note="for a free job")
            return False
        self._free_jobs -= 1
        return True

    def _settings(self) -> LaunchSettings:
        if self._limits.cost is None:
            return self._template.settings
        left = self._limits.cost - sum(report.cost for report in self.reports.values())
        return self._template.settings._replace(budget=left / self._limits.jobs)

    def _launch(self, part: Part, evaluation: Evaluation, message: str = "") -> None:
        if not self._takes_a_job(part):
            return
        there = part.there
        if part.launch is None and isinstance(part.status, SubStatus):
            there = Workspace(isolate_in_worktree(self._home, evaluation, part.id, AUTOPILOT, self._options).root)
        assert there
        start_agent(there, self._template._replace(work=part.id, settings=self._settings()), message)
        self.report(part.id, state=WORKING, note=f"{self._template.settings.agent} has begun")

    def _prepare_restart(self, part: Part) -> None:
        """The next turn runs with this autopilot's settings, which may allow more than an earlier one's."""
        if part.files and part.launch and part.launch.settings.agent == self._template.settings.agent:
            part.files.update(settings=self._settings(), command=self._template.command)

    def _needs_human(self, part: Part, setback: Setback) -> None:
        self.report(part.id, state=NEEDS_YOU, note=setback.cause, is_queued=setback.is_queued)
        if part.files and part.launch:
            part.files.update(problem="" if setback.is_queued else setback.cause)

    def _send_back(self, part: Part, into: str, setback: Setback, evaluation: Evaluation) -> None:
        if not setback.message:
            self._needs_human(part, setback)
            return
        if not (part.files and part.launch and part.agent):
            self._launch(part, evaluation, setback.message)
            return
        # A stop is known by its time, so that a restart of autopilot does not count it again.
        retries, stop = part.launch.retries, part.agent.session.seen
        is_new = setback.is_its_fault and stop not in retries
        if is_new and len(retries) + 1 >= self._limits.attempts:
            self._refuse(part, into, Setback(f"{pluralize(len(retries) + 1, 'attempt')} failed; {setback.cause}"))
            return
        if not self._takes_a_job(part):
            return
        if is_new:
            part.files.update(retries=[*retries, stop])
        self._prepare_restart(part)
        part.files.update(problem="")
        setbacks = [*self.reports[part.id].setbacks, one_line(setback.cause, 200)]
        self.report(part.id, state=WORKING, note=f"sent back: {setbacks[-1]}", setbacks=setbacks)
        tell(part.agent, setback.message)

    def _watch(self, part: Part) -> None:
        was = self.reports[part.id]
        self._refused_at.pop(part.id, None)
        self.report(part.id, state=WORKING, note=was.note if was.state == WORKING else "its agent goes on")
        session = part.agent.session if part.agent else None
        if part.files and session and time.time() - session.counted_from > self._limits.minutes * 60:
            part.files.stop(f"it was stopped after {self._limits.minutes:g} minutes", is_its_fault=True)

    # Judging and merging

    def _conflict_setback(self, part: Part, into: str, paths: Sequence[str]) -> Setback:
        assert part.there
        conflict = (part.id, self._home.git.commit(f"refs/heads/{into}"))
        message = conflict_message(part.there.git, into, paths, can_begin=True)
        setback = Setback(f"it conflicts with {into} in {join_first(paths)}", message, conflict in self._conflicts)
        if self._free_jobs > 0:
            self._conflicts.add(conflict)
        return setback

    def _standing(self, part: Part, into: str) -> object:
        """Gives a value that changes whenever the work, a decision on it or its target does."""
        there = part.there or self._home
        tree = there.checkout().tree
        return tree.head, tree.dirty, ledger_time(there.storage), there.git.resolve(f"refs/heads/{into}")

    def _is_complete(self, part: Part, into: str, evaluation: Evaluation) -> bool:
        assert part.there
        if unresolved := unresolved_files(part.there.git, into):
            setback: Setback | None = self._conflict_setback(part, into, unresolved)
        else:
            setback = judge(part.there, part.id, part.agent, self._options)
        if setback is None and (paths := uncommitted_work(part.there)):
            try:
                commit_work(part.there.git, paths, one_line(part.status.owner.title or part.id, 200))
            except RefusedError as error:
                setback = Setback(str(error), f"a hook of git's refuses your work. Fix this: {error}")
        if setback:
            self._send_back(part, into, setback, evaluation)
        return setback is None

    def _advance(self, part: Part, into: str, evaluation: Evaluation) -> bool:
        """Gives whether the part is complete, and ready to be merged."""
        agent, status = part.agent, part.status
        if part.files and part.launch:
            part.files.update(autopilot=self._template.autopilot)
        if part.is_busy:
            self._watch(part)
        elif obstacle := part.others_work:
            self._needs_human(part, Setback(obstacle))
        elif part.awaited:
            self._needs_human(
                part, Setback(part.awaited, is_queued=agent is not None and agent.session.state == WAITING)
            )
        elif agent and agent.undelivered and part.there:
            if agent.is_running and agent.session.woken:
                self._needs_human(part, Setback(f"{agent.name} has not heard its message; prompt it in its pane"))
            elif self._takes_a_job(part):
                self._prepare_restart(part)
                wake_agents(part.there)
                self.report(part.id, state=WORKING, note="its agent is woken")
        elif (
            part.launch
            and part.launch.denied
            and part.launch.settings.permissions == self._template.settings.permissions
        ):
            self._needs_human(part, Setback(part.launch.denial))
        elif agent or (isinstance(status, MissionStatus) and status.sub_missions and not part.launch):
            if self._refused_at.get(part.id) != self._standing(part, into):
                return self._is_complete(part, into, evaluation)
        elif isinstance(status, SubStatus) and status.state == BLOCKED:
            self.report(part.id, state=NOT_BEGUN, note=f"for {status.reason.removeprefix('by ')}")
        elif part.launch is None and (obstacle := _others_claim(status, evaluation)):
            self._needs_human(part, Setback(obstacle))
        elif self._refused_at.get(part.id) != self._standing(part, into):
            self._launch(part, evaluation)
        return False

    def advance(self, parts: Sequence[Part], into: str, evaluation: Evaluation) -> list[Part]:
        """Takes each part's next step, short of merging it. Gives those that are complete."""
        self._free_jobs = self._limits.jobs - sum(part.is_busy for part in parts)
        for part in parts:
            self.report(part.id, cost=part.launch.cost if part.launch else 0)
        complete = []
        # Work that has begun gets a free job before new work does.
        for part in sorted(parts, key=lambda one: one.launch is None):
            try:
                if self._advance(part, into, evaluation):
                    complete.append(part)
            except (GatedeckError, OSError) as error:
                self._refuse(part, into, Setback(one_line(str(error), 400)))
        return complete

    def _refuse(self, part: Part, into: str, setback: Setback) -> None:
        if self._options.cancel and self._options.cancel.is_set():
            return
        self._needs_human(part, setback)
        self._refused_at[part.id] = self._standing(part, into)

    def merge(self, parts: Sequence[Part], into: str, evaluation: Evaluation) -> list[FinishResult]:
        """Puts complete parts through the merge queue. Gives the results of those that have landed."""
        ids = [part.id for part in parts]
        results = finish_all(self._home, ids, into=into, tell_agents=False, actor=AUTOPILOT, options=self._options)
        for part, result in zip(parts, results, strict=True):
            assert part.there
            if result.summary:
                kept = result.summary.partition(". ")[2] if " is kept: " in result.summary else ""
                self.report(part.id, state=LANDED, note=kept)
                continue
            if isinstance(result.error, ConflictError):
                setback = self._conflict_setback(part, into, result.error.paths)
            elif isinstance(result.error, RiskError):
                setback = Setback(f"{result.error.cause}; `gatedeck finish {shell_word(part.id)} --confirm` merges it")
            else:
                setback = merge_setback(part.there, result)
            if setback.message:
                self._send_back(part, into, setback, evaluation)
            else:
                self._refuse(part, into, setback)
        return [result for result in results if result.summary]


def _others_claim(status: SubStatus | MissionStatus, evaluation: Evaluation) -> str:
    """Says who else has the part, if anybody does. Autopilot takes no work away from them."""
    work_state = evaluation.context(status.owner).work_state(status.id)
    if work_state.completed_on:
        return f"it is done on {work_state.completed_on}; `gatedeck finish {shell_word(status.id)}` merges it"
    # A launched agent's claim outlasts its worktree if its part has landed and is opened again.
    if work_state.claim and work_state.claim.actor.get("channel") != LAUNCH:
        return (
            f"{work_state.claim.holder_and_branch} has claimed it; `gatedeck release {shell_word(status.id)}` frees it"
        )
    return ""
