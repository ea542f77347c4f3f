"""Runs a launched agent's program, and records how its turn ended. `launch` starts one such process for each agent."""

import os
import shutil
import subprocess
from contextlib import suppress
from threading import Event, Thread

from gatedeck.domain.actions.work.run import run
from gatedeck.domain.agents.conflicts import unresolved_files
from gatedeck.domain.agents.hooks import Caller, SessionHooks
from gatedeck.domain.agents.launches import LaunchFiles
from gatedeck.domain.agents.output import OutputReader, last_words
from gatedeck.domain.agents.prompt import first_prompt
from gatedeck.domain.agents.sessions import SESSIONS
from gatedeck.domain.agents.spawn import adopt_environment
from gatedeck.domain.agents.states import has_changes
from gatedeck.domain.agents.stop_hook import MOST_HOLDS, StopHook
from gatedeck.domain.agents.wake import WAKE_PROMPT, wake_agents
from gatedeck.domain.errors import GatedeckError, RefusedError
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.agents import HELD, Session, SessionLocation, Stop
from gatedeck.domain.model.board import FAILED
from gatedeck.domain.model.launching.launch import LAUNCH
from gatedeck.domain.model.run_options import RunOptions
from gatedeck.domain.system import tmux
from gatedeck.domain.system.environment import MARKER
from gatedeck.domain.system.leftovers import end_leftovers
from gatedeck.domain.system.location import current_location
from gatedeck.domain.system.run_locks import lock_file
from gatedeck.domain.text import one_line
from gatedeck.domain.vendors.programs import PROGRAMS, Program, TurnReport
from gatedeck.domain.vendors.registry import LAUNCHED_AGENT, LAUNCHED_SESSION
from gatedeck.domain.workspace import Workspace

_FIRST_HOOK_SECONDS = 15
_TERMINATE_SECONDS = 5
# The prompt, with the news, is one argument of the program's.
_MOST_NEWS_CHARACTERS = 20_000
_NO_HOOK = "none of its hooks has run; it may be asking you to log in, or to trust the folder or the hooks"


def find_program(agent: str) -> str:
    names = PROGRAMS[agent].names
    if path := next(filter(None, map(shutil.which, names)), None):
        return path
    raise RefusedError(f"{names[0]} is not on the PATH; install it, or choose another agent with --agent")


class AgentRunner:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._files = workspace, LaunchFiles(workspace.git)
        self._stopped, self._ended = Event(), Event()

    def stop(self) -> None:
        """For a signal handler."""
        self._stopped.set()
        self._ended.set()

    def run(self, environment_file: str = "") -> None:
        if environment_file:
            adopt_environment(environment_file)
        os.chdir(self._workspace.root)
        if self._files.read() is None:
            raise RefusedError("no agent was launched here; `gatedeck launch` does that")
        with lock_file(self._files.lock, wait=True):
            launch = self._files.read()
            if launch is None or launch.pid:
                return
            self._launch = self._files.update(pid=os.getpid(), turns=launch.turns + 1)
            # The agent may have outlived a runner that was killed.
            end_leftovers(launch.id, [os.getpid()])
            is_ready_for_more = self._run_and_record()
        if is_ready_for_more:
            wake_agents(self._workspace)

    @property
    def _session(self) -> Session | None:
        return SESSIONS.get(self._workspace.storage, self._launch.id)

    @property
    def _reported_id(self) -> str:
        session = self._session
        return session.reported_id if session else ""

    @property
    def _program(self) -> Program:
        return Program() if self._launch.command else PROGRAMS[self._launch.settings.agent]

    def _caller(self, *, is_present: bool) -> Caller:
        agent, session_id = self._launch.settings.agent, self._launch.id
        if is_present:
            return Caller(current_location()._replace(session=session_id), agent, os.getpid())
        return Caller(SessionLocation(session_id), agent)

    def _run_and_record(self) -> bool:
        """Gives whether a message that came meanwhile should start the agent again."""
        try:
            report = self._run_turns()
        except (GatedeckError, OSError, ValueError) as error:
            report = TurnReport(error=f"it could not be started: {one_line(str(error), 300)}")
        # Its worktree may have been removed, and writing the session would make the folder again.
        if not os.path.exists(f"{self._workspace.git.top}/.git"):
            return False
        session, has_hooks = self._session, bool(self._reported_id)
        launch = self._files.update(lacks_hooks=not (self._launch.command or has_hooks))
        if self._stopped.is_set():
            report = report._replace(error=launch.stop_reason or "its window was closed, or it was ended")
        is_interactive = has_hooks and not launch.settings.headless
        if not (report.error or is_interactive):
            self._run_gates(report)
        hook = StopHook(self._workspace, self._caller(is_present=False))
        if is_interactive and session and not session.is_at_work:
            hook.on_idle_exit()
        elif is_interactive and not report.error:
            hook.on_interrupt()
        else:
            hook.on_exit(report.error)
        return not (report.error or is_interactive or self._stopped.is_set())

    def _run_gates(self, report: TurnReport) -> None:
        """Runs what the agent has not. It may know nothing of gatedeck, or its sandbox may have kept it from that."""
        launch = self._launch
        with suppress(GatedeckError):
            target = self._workspace.checkout().target.name
            self._files.update(conflicts=unresolved_files(self._workspace.git, target))
            evaluation = self._workspace.evaluate()
            if has_changes(evaluation, launch.work):
                actor = Actor(launch.settings.agent, LAUNCH, launch.settings.agent)
                options = RunOptions(skip=lambda status: status.state == FAILED, cancel=self._stopped)
                run(self._workspace, launch.work, actor=actor, options=options)
            else:
                self._files.update(denied=report.denied)

    def _run_turns(self) -> TurnReport:
        launch, session_id = self._launch, self._reported_id
        lacks_hooks = bool(launch.command) or launch.lacks_hooks
        news = SessionHooks(self._workspace, self._caller(is_present=True)).on_launch(can_tell=lacks_hooks)
        prompt = WAKE_PROMPT
        if not (session_id and self._program.can_resume(launch.settings)) or launch.command:
            session_id = ""
            news = f"{launch.unhandled_news}\n{news}".strip()[-_MOST_NEWS_CHARACTERS:]
            self._files.update(unhandled_news=news)
            prompt = first_prompt(self._workspace.evaluate(), launch)
            if launch.turns > 1:
                prompt += "\n\nThis work was begun earlier. `git status` and `gatedeck check` show where it stands."
        report = self._run_program(f"{prompt}\n\n{news}".strip(), session_id)
        # Some programs exit when headless, although their stop hook has held them.
        for _ in range(MOST_HOLDS):
            session = self._session
            if report.error or self._stopped.is_set() or not (launch.settings.headless and session):
                break
            if session.state == HELD and not launch.command and (reply := Stop(*session.last_stop).reply):
                report = self._run_program(reply, session.reported_id)
        if not (report.error or self._stopped.is_set()):
            self._files.update(unhandled_news="")
        return report

    def _start_program(self, prompt: str, session_id: str) -> "subprocess.Popen[bytes]":
        launch, settings = self._launch, self._launch.settings
        with open(self._files.prompt, "w", encoding="utf-8", errors="backslashreplace") as file:
            file.write(f"{prompt}\n")
        if launch.command:
            words = ["bash", "-c", launch.command, settings.agent, *settings.arguments]
        else:
            words = [find_program(settings.agent), *self._program.arguments(settings, prompt, session_id)]
        marks = {LAUNCHED_AGENT: settings.agent, LAUNCHED_SESSION: launch.id, MARKER: launch.id}
        environment = os.environ | marks | {"GATEDECK_PROMPT_FILE": self._files.prompt}
        if not settings.headless:
            return subprocess.Popen(words, env=environment)
        # Several programs add what they read from stdin to their prompt.
        return subprocess.Popen(
            words, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )

    def _run_program(self, prompt: str, session_id: str) -> TurnReport:
        process = self._start_program(prompt, session_id)
        reader = OutputReader(process.stdout, self._files.log, self._program) if process.stdout else None
        self._wait_for(process)
        report = reader.finish() if reader else TurnReport()
        if reader is None:
            # The window closes with this process, and the program's last words would go with it.
            with open(self._files.log, "w", encoding="utf-8") as log:
                log.write(tmux.capture(current_location().socket, current_location().pane) + "\n")
        if report.cost:
            self._add_cost(report.cost, is_resumed=bool(session_id))
        if report.error:
            return report._replace(error=f"it ended on an error: {one_line(report.error, 200)}")
        if process.returncode:
            how = f"exit code {process.returncode}" if process.returncode > 0 else f"signal {-process.returncode}"
            return report._replace(error=f"it ended with {how}: {last_words(self._files.log)}".removesuffix(": "))
        return report

    def _add_cost(self, reported: float, *, is_resumed: bool) -> None:
        cost, earlier = reported, self._launch.reported_cost
        if is_resumed and self._program.reports_session_cost and reported >= earlier:
            cost -= earlier
        self._launch = self._files.update(cost=self._launch.cost + cost, reported_cost=reported)

    def _wait_for(self, process: "subprocess.Popen[bytes]") -> None:
        def wait() -> None:
            process.wait()
            self._ended.set()

        if not self._stopped.is_set():
            self._ended.clear()
        waiter = Thread(target=wait, daemon=True)
        waiter.start()
        if not (self._ended.wait(_FIRST_HOOK_SECONDS) or self._launch.command or self._reported_id):
            if self._launch.settings.headless:
                self._files.update(lacks_hooks=True)
            else:
                SessionHooks(self._workspace, self._caller(is_present=True)).on_notice(_NO_HOOK, is_idle=False)
        self._ended.wait()
        if self._stopped.is_set():
            process.terminate()
            waiter.join(_TERMINATE_SECONDS)
            process.kill()
            end_leftovers(self._launch.id, [os.getpid()])
        waiter.join()
