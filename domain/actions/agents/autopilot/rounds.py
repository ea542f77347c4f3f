"""Takes a mission through its rounds, and keeps its summary."""

import os
from collections.abc import Callable, Sequence
from glob import escape, glob

from gatedeck.domain.actions.agents.autopilot.part import Part
from gatedeck.domain.actions.agents.autopilot.pilot import Pilot
from gatedeck.domain.actions.agents.launch import worktree_of
from gatedeck.domain.actions.work.finish.uncommitted import uncommitted_work
from gatedeck.domain.agents.conflicts import merge_target
from gatedeck.domain.agents.launches import LAUNCH_FOLDER, LaunchFiles
from gatedeck.domain.agents.repositories import main_root
from gatedeck.domain.agents.summaries import write_summary
from gatedeck.domain.checkouts.removal import uncommitted_paths
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.git.client import NO_HOOKS, Git, path_lines
from gatedeck.domain.git.operations import operation_in_progress
from gatedeck.domain.model.board import FINISHED, MissionStatus
from gatedeck.domain.model.definitions import Mission
from gatedeck.domain.model.launching.autopilot import LANDED, NEEDS_YOU, WAITING, WORKING, PartReport, Summary
from gatedeck.domain.model.paths import AGENTS, LEDGER
from gatedeck.domain.model.records import COMPLETION
from gatedeck.domain.system.storage import lstat
from gatedeck.domain.text import join_first, one_line, shell_word
from gatedeck.domain.workspace import Workspace

Listener = Callable[[PartReport], None]


def commit_metadata(home: Workspace, message: str) -> None:
    """Commits the mission's definition and records on its own branch, so that each part is cut from them."""
    metadata, prefix = home.metadata(), home.git.layout.prefix
    paths = [path for path in uncommitted_paths(home.git.top) if path.removeprefix(prefix) in metadata]
    if paths and not operation_in_progress(home.git.layout.git_dir):
        git = Git(home.git.top, NO_HOOKS)
        git.run("update-index", "--add", "--remove", "--stdin", stdin=path_lines(paths))
        # Whatever else is staged there stays staged.
        only = b"\0".join(os.fsencode(f":(literal){path}") for path in paths)
        git.run(
            "commit", "--quiet", f"--message={message}", "--pathspec-from-file=-", "--pathspec-file-nul", stdin=only
        )


def _remarks(status: MissionStatus, evaluation: Evaluation, owner_id: str) -> list[str]:
    """Gives what the completion of some work rests on, other than runs and human decisions."""
    completion = evaluation.context(status.mission).work_state(owner_id).completion
    if completion is None:
        return []
    data = completion.data_of(COMPLETION)
    remarks = [f"accepted risk, {gate_id}: {reason}" for gate_id, reason in completion.risks.items()]
    for gate in data["gates"]:
        if gate.get("self_reported"):
            remarks.append(f"on the agent's word, {gate['id']}: {gate.get('reading', 'passed')}")
    if data["outcome"] == "unchecked":
        remarks.append("it has no gate of its own")
    if owner_id == status.id and status.sub_missions:
        context = evaluation.context(status.mission)
        of_parts = {path for sub in status.sub_missions for path in context.changes.files(sub.id) or ()}
        if others := [path for path in context.changes.files(owner_id) or () if path not in of_parts]:
            remarks.append(f"changed outside its parts: {join_first(others, 8)}")
    return remarks


def _needs_a_look(evaluation: Evaluation, mission: Mission) -> str:
    """Says why a human must see the completed mission before it moves the target."""
    gates = evaluation.narrowed(mission).gates
    if explained := [status for status in gates if status.is_explained]:
        return f"{explained[0].id} is {explained[0].reason}"
    if not any(status.gate.command for status in gates) and any(status.traits.is_placeholder for status in gates):
        return "no command checks this work"
    return ""


class Rounds:
    """The parts come first. Once they have all landed, the mission itself is judged in the same way."""

    def __init__(self, home: Workspace, summary: Summary, make_pilot: Callable[..., Pilot], listener: Listener) -> None:
        self._home, self.summary, self._listener = home, summary, listener
        self._git = Git(main_root(home))
        self._pilot = make_pilot({part.id: part for part in summary.parts}, self._on_report)
        self._ids = [part.id for part in summary.parts]
        self._parts: Sequence[Part] = ()
        self._merged_target = ""

    def _on_report(self, report: PartReport) -> None:
        before = next((part for part in self.summary.parts if part.id == report.id), PartReport(report.id))
        self._save()
        if (report.state, report.note) != (before.state, before.note):
            self._listener(report)

    def _save(self) -> None:
        reports = self._pilot.reports
        self.summary = self.summary._replace(parts=[reports.get(one) or PartReport(one) for one in self._ids])
        write_summary(self._git, self.summary)

    def _take_in_target(self) -> bool:
        """Merges what the target has gained, such as a part that a human has finished there. False if there is none."""
        git, tip = self._home.git, self._home.git.resolve(f"refs/heads/{self.summary.target}")
        if not tip or tip == self._merged_target or git.is_ancestor(tip, "HEAD"):
            return False
        if operation_in_progress(git.layout.git_dir) or LaunchFiles(git).is_running or uncommitted_work(self._home):
            return False
        self._merged_target, before = tip, git.commit("HEAD")
        merge_target(git, self.summary.target)
        # A conflict is left for the end, when the mission's own agent can resolve it.
        git.query("merge", "--abort")
        return git.commit("HEAD") != before

    def _parts_round(self, status: MissionStatus, evaluation: Evaluation) -> bool:
        open_subs = [sub for sub in status.sub_missions if sub.state not in FINISHED]
        self._parts = [Part(sub, worktree_of(evaluation, sub.id)) for sub in open_subs]
        complete = self._pilot.advance(self._parts, self.summary.branch, evaluation)
        if complete and self._pilot.merge(complete, self.summary.branch, evaluation):
            return True
        return not self.has_work and self._take_in_target()

    def _mission_round(self, status: MissionStatus, evaluation: Evaluation, merge: bool) -> None:
        mission, target = status.mission, self.summary.target
        self._parts = [Part(status, self._home)]
        if not self._pilot.advance(self._parts, target, evaluation):
            return
        evaluation = self._home.evaluate()
        commit_metadata(self._home, f"Record the completion of {mission.id}")
        self._pilot.report(mission.id, remarks=_remarks(status, evaluation, mission.id))
        finish = f"`gatedeck finish {shell_word(mission.id)}` merges it"
        if not merge:
            self._pilot.report(mission.id, state=LANDED, note="")
        elif reason := _needs_a_look(evaluation, mission):
            self._pilot.report(
                mission.id, state=NEEDS_YOU, note=f"{reason}; read the work, and {finish}", is_queued=False
            )
        else:
            for result in self._pilot.merge(self._parts, target, evaluation):
                self.summary = self.summary._replace(
                    is_merged=not result.pull_request, pull_request=result.pull_request
                )
            self._save()

    def go_round(self, merge: bool) -> bool:
        """Gives whether another round is due at once."""
        try:
            return self._go_round(merge)
        except GatedeckError as error:
            for part in self._parts:
                if not (part.files and part.files.is_running) and self._pilot.reports[part.id].state == WORKING:
                    self._pilot.report(part.id, state=WAITING, note="for the plan to be readable")
            self._pilot.report(self.summary.mission, state=NEEDS_YOU, note=one_line(str(error), 400), is_queued=False)
            return False

    def _go_round(self, merge: bool) -> bool:
        evaluation = self._home.evaluate()
        mission_id = self.summary.mission
        status = evaluation.mission_status(evaluation.owner(mission_id))
        self._ids = [*(sub.id for sub in status.sub_missions), mission_id]
        for sub in status.sub_missions:
            if sub.state in FINISHED:
                was = self._pilot.reports.get(sub.id)
                note = was.note if was and was.state == LANDED else ""
                self._pilot.report(sub.id, state=LANDED, note=note, remarks=_remarks(status, evaluation, sub.id))
        if status.finished_subs == len(status.sub_missions):
            # The target may have gained a gate or a part for this mission.
            if self._take_in_target():
                return True
            self._mission_round(status, evaluation, merge)
            return False
        self._pilot.report(mission_id, state=WAITING, note="for its parts")
        return self._parts_round(status, evaluation)

    @property
    def has_work(self) -> bool:
        return any(part.state == WORKING for part in self.summary.parts)

    def stamps(self) -> list[object]:
        """Gives values that change when an agent stops, or a human decides."""
        paths = glob(f"{escape(self._git.layout.common_dir)}/worktrees/*/{LAUNCH_FOLDER}")
        for there in (self._home, *(part.there for part in self._parts if part.there)):
            paths += [there.storage.path(AGENTS), there.storage.path(LEDGER)]
        return [(path, found.st_mtime_ns) for path in paths if (found := lstat(path))]

    def stop_agents(self) -> None:
        """Ends the mission's headless agents. One in a window is in its human's sight, and goes on."""
        for root in filter(os.path.isdir, [root for root, _ in self._git.worktrees()]):
            files = LaunchFiles(Git(root))
            launch = files.read()
            if launch and launch.autopilot == self.summary.mission and launch.settings.headless and files.is_running:
                files.stop("it was stopped with autopilot")
                self._pilot.report(launch.work, state=WAITING, note="for autopilot to be started again")
