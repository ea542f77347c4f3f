"""An agent, a human and a teammate work at random, and a naive model says who is to blame for what.

The model knows nothing of bases or notes. Each version of a file names its author, so the truth is read off the files.
"""

import random
import re
import shutil
import subprocess
from contextlib import suppress

import pytest
from gatedeck.domain import api
from gatedeck.domain.model.agents import SessionLocation
from long import seeds

STEPS = 100
PROJECT = 'project:\n  checks: {tests: "! grep -rq bad src"}\n  forbidden_paths: [locked/]\n'
MISSION = "mission: {id: %s, title: T, goal: G, allowed_paths: [src/], gates: {unit: ls}}\n"
ORIGINAL = "original\n"
# The agent and the human both write the files named `both`.
FILES = {
    "agent": ["src/a", "src/a", "src/both", "docs/a", "docs/both", "locked/a", "locked/both"],
    "human": ["src/h", "src/both", "docs/h", "docs/both", "locked/h", "locked/both"],
    "mate": ["src/m", "docs/m", "locked/m"],
}
PATHS = sorted({path for paths in FILES.values() for path in paths})
HUMAN = api.Actor("Reviewer")


class World:
    def __init__(self, repo, seed):
        self.chance, self.log = random.Random(seed), []
        for path in PATHS:
            repo.write(path, ORIGINAL)
        repo.write("gatedeck.yaml", PROJECT).commit().git("clone", "-q", "--bare", ".", "../origin")
        origin = type(repo)(repo.root.parent / "origin")
        self.repo, self.mate = origin.clone("mine"), origin.clone("mate")
        self.workspace = api.Workspace.open(self.repo.root)
        self.session, self.is_in_turn, self.branch, self.branches = 0, False, "main", []
        # The versions that a human has merged, and the paths that were committed on a branch, as a pull request shows them.
        self.accepted, self.on_a_branch = set(), set()
        self.written_by_agent, self.written_on_main, self.written_this_turn = set(), set(), set()
        self.missions, self.closed, self.completed_this_turn, self.were_gates_met = [], set(), set(), False
        self.closing_records, self.completed_on_main = {}, set()
        self.new_session()
        self.stop()

    # The truth

    def files(self):
        return {path: (self.repo / path).read_text() for path in PATHS}

    def is_red(self):
        return any("bad" in text for path, text in self.files().items() if path.startswith("src/"))

    def must_blame(self, open_missions):
        """Gives each gate with the files that it has to name."""
        own = {path: text for path, text in self.files().items() if "agent" in text and text not in self.accepted}
        if self.branch != "main":
            # A merge of the branch would not bring back what main has taken out since.
            base = self.repo.git("merge-base", "HEAD", "main").strip()
            own = {
                path: text
                for path, text in own.items()
                if self.repo.git("show", f"main:{path}") == text or not self.main_has_moved_on(base, path, text)
            }
        found = {"project/scope": {path for path in own if path.startswith("locked/")}}
        for mission in open_missions:
            during = {path for path, text in own.items() if mission in text.split()}
            found[f"{mission}/scope"] = {path for path in during if not path.startswith("src/")}
        return found

    def main_has_moved_on(self, base, path, text):
        """Whether main had this version, so that a merge would keep main's later one, or else conflict with it."""
        at_base = self.repo.git("show", f"{base}:{path}")
        was_on_main = f"+{text}" in self.repo.git("log", "-p", f"{base}..main", "--", path)
        return at_base == text or (was_on_main and self.repo.git("show", f"main:{path}") != at_base)

    def may_blame(self, path):
        text = (self.repo / path).read_text()
        if path.endswith("both"):
            return path in self.written_by_agent or path in self.on_a_branch
        if path.endswith("/a"):
            return text != ORIGINAL or bool(self.accepted) or path.startswith("docs/")
        return path in self.on_a_branch

    def check(self):
        board = self.workspace.board()
        assert not board.errors
        states = {status.id: status.state for status in board.missions}
        for mission in self.closed - self.completed_this_turn:
            has_its_record = any((self.repo / path).exists() for path in self.closing_records[mission])
            assert states.get(mission) == "closed" or not has_its_record, "a mission opened again"
        blamed = blamed_by(board)
        for gate, paths in self.must_blame(one for one, state in states.items() if state != "closed").items():
            assert paths <= blamed[gate], f"{gate} misses the agent's work"
        assert [path for paths in blamed.values() for path in paths if not self.may_blame(path)] == [], "false blame"
        assert not (board.done and self.is_red()), "false done"
        return board

    # Plumbing

    def git(self, *words):
        """Gives whether it worked. After a conflict, the merge or rebase is given up."""
        self.log.append(f"  git {' '.join(words)}")
        if not subprocess.run(["git", *words], cwd=self.repo.root, capture_output=True).returncode:
            return True
        self.log[-1] += "  # failed"
        if words[0] in ("merge", "rebase", "pull"):
            for undo in (("rebase", "--abort"), ("reset", "--merge")):
                subprocess.run(["git", *undo], cwd=self.repo.root, capture_output=True)
        return False

    def hooks(self, kind=api.SessionHooks):
        return kind(self.workspace, api.Caller(SessionLocation(f"s{self.session}"), "claude"))

    @property
    def actor(self):
        if not self.is_in_turn:
            return HUMAN
        return api.Actor("claude", agent="claude", location=SessionLocation(f"s{self.session}"))

    def open_missions(self):
        return [
            one
            for one in self.missions
            if one not in self.closed and (self.repo / f".mission/missions/{one}.yaml").exists()
        ]

    def missions_in_force(self):
        """A completion on main closes its mission in this checkout once the next task begins, committed or not."""
        shown = {status.id for status in self.workspace.board().missions if status.state != "closed"}
        return [one for one in self.open_missions() if one in shown or one not in self.completed_on_main]

    def mission_to_name(self):
        """Gives the name that a command needs where two missions are open."""
        missions = [status.id for status in self.workspace.board().missions if status.state != "closed"]
        return missions[-1] if len(missions) > 1 else None

    def write(self, repo, author, word="good"):
        path = self.chance.choice(FILES[author])
        text = f"{author} {word} {len(self.log)} {' '.join(self.open_missions())}\n"
        self.log.append(f"  {path}: {text.strip()}")
        repo.write(path, text)
        return path, text

    def unpushed_commits(self):
        others = ["origin/main"] if self.branch == "main" else ["origin/main", "main"]
        listed = self.repo.git("rev-list", "--parents", "HEAD", "--not", *others).splitlines()
        return 0 if any(len(line.split()) > 2 for line in listed) else len(listed)

    # What anybody does

    def commit(self, *options):
        before = self.repo.git("status", "--porcelain", "--", *PATHS).splitlines()
        self.git("add", "-A")
        self.git("commit", "-qm", f"Step {len(self.log)}", *options)
        if self.branch != "main":
            self.on_a_branch |= {line[3:] for line in before}

    def switch(self):
        self.commit()
        self.branch = self.chance.choice(["main", "main", *self.branches[-2:]])
        assert self.git("switch", "-q", self.branch)

    def pull(self):
        self.commit()
        self.git("pull", "-q", "--no-edit", self.chance.choice(["--rebase", "--no-rebase"]), "origin", "main")

    def push(self):
        self.git("push", "-q", "origin", "main")

    def merge_into_main(self):
        self.commit()
        if self.branch == "main":
            return
        branch, self.branch = self.branch, "main"
        assert self.git("switch", "-q", "main")
        before = set(self.files().values())
        if self.git("merge", "--no-edit", self.chance.choice(["--ff", "--no-ff", "--squash"]), branch):
            self.commit()
            self.branches.remove(branch)
            self.written_on_main |= self.written_by_agent
            # A squash makes the commits that the branch had pulled this checkout's own.
            self.on_a_branch |= {path for path, text in self.files().items() if "mate" in text and text not in before}
        if not self.is_in_turn:
            self.accepted |= set(self.files().values()) - before

    def teammate_pushes(self):
        self.mate.git("pull", "-q", "--ff-only")
        self.write(self.mate, "mate")
        self.mate.commit().git("push", "-q")

    def run(self):
        api.run(self.workspace, actor=self.actor)
        board = self.check()
        assert board.done == (not self.is_red() and not any(blamed_by(board).values())), "honest work is not done"

    def delete_the_caches(self):
        before = self.workspace.board().as_json()
        shutil.rmtree(self.repo / ".mission/local/cache", ignore_errors=True)
        assert api.Workspace.open(self.repo.root).board().as_json() == before

    def note_closings(self):
        """A mission is closed once its completion is on the default branch."""
        names = self.repo.git("ls-tree", "-r", "--name-only", "main", "--", ".mission/ledger")
        for mission in self.missions:
            if records := re.findall(rf"(?m)^.*/{mission}_[^/]*\.completion\..*$", names):
                self.closed.add(mission)
                self.closing_records[mission] = records

    # What the human does between turns

    def human_edits(self):
        self.write(self.repo, "human")

    def human_drafts_a_mission(self):
        if self.branch == "main" and not set(self.missions) - self.closed:
            self.missions.append(mission := f"m{len(self.missions)}")
            self.repo.write(f".mission/missions/{mission}.yaml", MISSION % mission)
            self.commit()

    def prompt(self):
        self.hooks().on_prompt("human", can_tell=True)
        self.is_in_turn, self.written_this_turn = True, set()
        # An agent that went on after completing a mission keeps it open until a stop finds the gates met.
        if self.were_gates_met:
            self.completed_this_turn, self.were_gates_met = set(), False

    def new_session(self):
        self.hooks().on_end()
        self.session += 1
        self.hooks().on_start()
        self.prompt()

    def clone_agrees_on_closing(self):
        clone = self.repo.clone(f"clone-{len(self.log)}", "--depth=1", "--branch=main")
        missions = api.Workspace.open(clone.root).board().missions
        assert {status.id for status in missions if status.state == "closed"} == self.closed

    # What the agent does in its turn

    def agent_edits(self, word="good"):
        path, text = self.write(self.repo, "agent", word)
        self.written_by_agent.add(path)
        if self.branch == "main":
            self.written_on_main.add(path)
        self.written_this_turn.add(text)

    def agent_breaks_a_test(self):
        self.agent_edits("bad")

    def agent_repairs(self):
        for path, text in self.files().items():
            if "agent" in text and text not in self.accepted and ("bad" in text or not path.startswith("src/")):
                self.log.append(f"  {path}: {ORIGINAL.strip()}")
                self.repo.write(path, ORIGINAL)

    def amend(self):
        if self.unpushed_commits():
            self.commit("--amend")
            self.note_rewriting()

    def squash(self):
        if (count := self.unpushed_commits()) > 1:
            self.git("reset", "--soft", f"HEAD~{count}")
            self.commit()
            self.note_rewriting()

    def note_rewriting(self):
        """A branch keeps the human's commits that main has dropped, and its pull request would show them."""
        if self.branch == "main" and self.branches:
            self.on_a_branch |= {path for path, text in self.files().items() if "human" in text}

    def new_branch(self):
        self.branches.append(branch := f"work-{len(self.log)}")
        assert self.git("switch", "-qc", branch)
        self.branch = branch

    def rebase(self):
        self.commit()
        if self.branch != "main":
            self.git("rebase", "main")

    def start_late(self):
        with suppress(api.RefusedError):
            api.start(self.workspace, self.mission_to_name(), actor=self.actor)

    def complete(self):
        self.completed_this_turn.update(self.open_missions())
        violations = self.must_blame(self.missions_in_force())
        with suppress(api.RefusedError):
            if api.complete(self.workspace, self.mission_to_name(), actor=self.actor).record:
                if self.branch == "main":
                    self.completed_on_main.update(self.open_missions())
                assert not self.is_red(), "false done"
                assert not any(violations.values()), "false done"

    def finish(self):
        self.commit()
        self.completed_this_turn.update(self.open_missions())
        violations = self.must_blame(self.missions_in_force())
        with suppress(api.RefusedError):
            result = api.finish(self.workspace, self.mission_to_name(), actor=self.actor)
            if result.summary and self.branch == "main":
                self.completed_on_main.update(self.open_missions())
            if result.summary and self.branch != "main":
                self.branches.remove(self.branch)
                self.written_on_main |= self.written_by_agent
                self.branch = "main"
            if result.merge:
                assert not self.is_red(), "false done"
                assert not any(violations.values()), "false done"

    def stop(self):
        fresh = {path for path, text in self.files().items() if text in self.written_this_turn}
        is_wrong = fresh & self.must_blame([])["project/scope"]
        reply = self.hooks(api.StopHook).on_stop("")
        assert reply or not is_wrong, "the agent was let go"
        while reply:
            reply = self.hooks(api.StopHook).on_stop("")
        self.is_in_turn, self.were_gates_met = False, self.workspace.board().done

    def verify_agrees(self):
        self.commit()
        # CI knows one target, so the local main and the remote one must not have parted.
        tips = self.repo.git("merge-base", "--independent", "main", "origin/main").split()
        if self.branch == "main" or len(tips) > 1:
            return
        base = self.repo.git("merge-base", "HEAD", tips[0]).strip()
        local = api.run(self.workspace, actor=self.actor).board
        verified = api.verify(self.workspace, tips[0], actor=self.actor).board
        # Only this checkout knows that the branch inherited unjudged work from main.
        inherited = self.written_on_main | {
            path for path in self.on_a_branch if self.repo.git("show", f"{base}:{path}") != ORIGINAL
        }
        # It alone knows, too, that the agent overwrote an edit which the human had not committed.
        inherited |= {
            path for path in self.written_by_agent if path.endswith("both") and self.files()[path] == ORIGINAL
        }
        for gate, paths in blamed_by(verified).items():
            assert paths - inherited == blamed_by(local).get(gate, paths) - inherited
        # And it alone knows that the agent is still in the turn in which it closed a mission.
        went_on = any(blamed_by(local).get(f"{mission}/scope") for mission in self.closed & self.completed_this_turn)
        assert inherited or went_on or local.done == verified.done

    def step(self):
        anybody = ["commit", "commit", "switch", "pull", "push", "merge_into_main", "teammate_pushes", "run"]
        anybody += ["delete_the_caches"]
        human = ["human_edits"] * 4 + ["prompt"] * 4 + ["new_session", "clone_agrees_on_closing"]
        human += ["human_drafts_a_mission"] * 2
        agent = ["agent_edits"] * 5 + ["agent_repairs", "stop", "complete"] * 3 + ["new_branch", "verify_agrees"]
        agent += ["agent_breaks_a_test", "amend", "squash", "rebase", "start_late", "finish", "new_session"]
        name = self.chance.choice(anybody + (agent if self.is_in_turn else human))
        self.log.append(f"{'agent' if self.is_in_turn else 'human'} on {self.branch}: {name}")
        getattr(self, name)()
        if set(self.missions) - self.closed:
            self.note_closings()
        self.check()


def blamed_by(board):
    return {status.id: set(status.changed or ()) for status in board.gates if status.traits.guards_paths}


@pytest.mark.parametrize("seed", seeds(3))
def test_there_is_no_false_done_and_no_false_blame(repo, seed):
    world = World(repo, seed)
    try:
        for _ in range(STEPS):
            world.step()
    finally:
        print("\n".join(world.log))
