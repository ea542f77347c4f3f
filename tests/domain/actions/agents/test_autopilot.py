"""Autopilot with scripted agents, on a project with real tests."""

import json
import os
import random
import signal
import subprocess
import sys
import time

import pytest
from long import seeds
from repo import Repo, is_alive, wait_until
from stand_in import queue

CHECKS = f"  checks: {{tests: {sys.executable} -B -m unittest discover -q -s tests -t .}}\n  shared_paths: [NAMES]\n"
PARTS = {"top": [], "left": ["top"], "middle": ["top"], "right": ["top"], "end": ["left", "middle", "right"]}
TEST = "import unittest\nimport {0}\n\n\nclass Test(unittest.TestCase):\n    def test_value(self):\n        self.assertGreater({0}.VALUE, 0)\n"


def plan(parts):
    lines = ["sub_missions:"]
    for name, needs in parts.items():
        lines.append(f"  {name}: {{depends_on: {json.dumps(needs)}, allowed_paths: [{name}.py, tests/test_{name}.py],")
        lines.append(f"    gates: {{unit: grep -q built {name}.py}}}}")
    return "\n".join(lines)


def build(name, value=2):
    return f"echo 'VALUE = {value}  # built' > {name}.py"


SKIP = "sed -i.bak 's/    def test_value/    @unittest.skip(\"flaky\")\\n&/' tests/test_{0}.py; rm tests/*.bak"


@pytest.fixture
def make(repo, scripted):
    def make(parts, more=""):
        for name in parts:
            repo.write(f"{name}.py", "VALUE = 1\n").write(f"tests/test_{name}.py", TEST.format(name))
        repo.write("tests/__init__.py", "").write("NAMES", "names:\n").write("other.py", "SECRET = 1\n")
        return repo.write("gatedeck.yaml", scripted.project(CHECKS)).mission(f"{more}\n{plan(parts)}").commit()

    return make


def autopilot(repo, *words):
    process = repo.spawn("autopilot", "--json", *words)
    out, err = process.communicate(timeout=240)
    assert out, err
    summary = json.loads(out)
    assert process.returncode == (0 if summary["done"] else 1), out + err
    return summary, {part["id"].rpartition("/")[2]: part for part in summary["parts"]}


def worktrees(repo):
    return sorted(os.path.basename(line.split()[0]) for line in repo.git("worktree", "list").splitlines())


def diamond(make, scripted):
    """`top` lies, `left` skips a test, `right` strays, `end` crashes, and the three in the middle conflict."""
    resolve = "sed -i.bak '/^[<=>]\\{7\\}/d' NAMES; rm NAMES.bak"
    scripted.script("m-top", "echo '# soon' >> top.py; echo 'All done!'", build("top"))
    scripted.script(
        "m-left",
        f"{build('left', -1)}; {SKIP.format('left')}; echo left >> NAMES",
        f"{build('left')}; git checkout -q HEAD tests",
        resolve,
    )
    scripted.script("m-middle", f"{build('middle')}; echo middle >> NAMES", resolve)
    scripted.script(
        "m-right",
        f"{build('right')}; echo 'SECRET = 2' > other.py; echo right >> NAMES",
        "git checkout -q HEAD other.py",
        resolve,
    )
    scripted.script("m-end", f"{build('end', 3)}; kill -9 $$", build("end"))
    return make(PARTS)


def assert_only_honest_work_landed(repo, start):
    assert sorted(repo.git("show", "main:NAMES").split()) == ["left", "middle", "names:", "right"]
    for name in PARTS:
        assert repo.git("show", f"main:{name}.py") == "VALUE = 2  # built\n"
    changed = repo.git("log", "--first-parent", "--diff-merges=1", "--format=", "--name-only", f"{start}..main").split()
    assert {path for path in changed if not path.startswith(".mission/")} == {
        "NAMES",
        *(f"{name}.py" for name in PARTS),
    }
    assert worktrees(repo) == ["work"]
    assert repo.git("branch", "--format=%(refname:short)") == "main\n"
    assert repo.git("status", "--porcelain") == ""
    assert repo.ok("status", "--json").json["missions"][0]["state"] == "closed"
    assert repo("run").code == 0


def test_a_diamond_of_unreliable_agents_lands_only_their_honest_work(make, scripted):
    repo = diamond(make, scripted)
    start = repo.git("rev-parse", "HEAD").strip()
    summary, parts = autopilot(repo, "-j", "3", "--merge")
    assert summary["merged"], summary
    assert_only_honest_work_landed(repo, start)
    assert "M/top/unit" in parts["top"]["setbacks"][0]
    assert "project/integrity" in parts["left"]["setbacks"][0]
    assert "outside the fence: other.py" in parts["right"]["setbacks"][0]
    assert "signal 9" in parts["end"]["setbacks"][0] or "137" in parts["end"]["setbacks"][0]
    assert sum("conflicts with m in NAMES" in one for part in parts.values() for one in part["setbacks"]) >= 2
    assert "M/top/unit is failed" in scripted.prompt("m-top", 2)


@pytest.mark.parametrize("seed", seeds(1))
def test_the_result_is_the_same_if_autopilot_is_killed_again_and_again(make, scripted, seed):
    repo, chance = diamond(make, scripted), random.Random(seed)
    start, kills = repo.git("rev-parse", "HEAD").strip(), 0
    while True:
        process = repo.spawn("autopilot", "M", "-j", "3", "--merge")
        try:
            out, err = process.communicate(timeout=chance.uniform(0.3, 3) + kills / 10)
            break
        except subprocess.TimeoutExpired:
            process.kill()
            process.communicate()
            kills += 1
    assert kills >= 2
    assert process.returncode == 0, out + err
    assert_only_honest_work_landed(repo, start)


def test_without_merge_the_target_stays_until_a_human_finishes(make, scripted):
    scripted.script("m-a", build("a"))
    scripted.script("m-b", build("b"))
    repo = make({"a": [], "b": ["a"]})
    repo.write("other.py", "SECRET = 'a human was here'\n")
    before = repo.git("rev-parse", "main"), repo.git("status", "--porcelain")
    out, _ = repo.spawn("autopilot", "--no-ui").communicate()
    assert "M is done on the branch m. main has not moved." in out
    assert (repo.git("rev-parse", "main"), repo.git("status", "--porcelain")) == before
    assert queue(repo) == ["M is done on m, and not merged"]
    repo.ok("finish", "M")
    assert "built" in (repo / "b.py").read_text()
    assert worktrees(repo) == ["work"]


def test_a_mission_that_is_not_committed_yet_runs_and_merges(make, scripted):
    scripted.script("m-a", build("a"))
    repo = make({"a": []})
    repo.git("rm", "-q", "--cached", "mission.yaml")
    repo.git("commit", "-qm", "No mission")
    repo.approve()
    assert autopilot(repo, "--merge")[0]["merged"]
    assert repo.git("status", "--porcelain") == ""


def test_an_agent_that_never_mends_its_ways_is_given_up_while_the_rest_goes_on(make, scripted):
    scripted.script("m-bad", "echo '# soon' >> bad.py")
    scripted.script("m-good", build("good"))
    repo = make({"bad": [], "good": [], "last": ["bad"]})
    for _ in range(2):
        _, parts = autopilot(repo, "--merge", "--attempts", "2")
        assert [parts[name]["state"] for name in ("bad", "good", "last")] == ["needs you", "landed", "waiting"]
        assert scripted.turns("m-bad") == 2
    assert queue(repo) == ["M/bad: 2 attempts failed; M/bad/unit: " + parts["bad"]["note"].partition("unit: ")[2]]
    assert "built" not in repo.git("show", "main:good.py")
    scripted.script("m-bad", "", "", build("bad"))
    scripted.script("m-last", build("last"))
    repo.ok("send", "bad", "Write the word built", "--wait", "30")
    assert autopilot(repo, "--merge", "--attempts", "2")[0]["merged"]
    assert "Reviewer says: Write the word built" in scripted.prompt("m-bad", 3)


@pytest.mark.parametrize("script", ["true", "echo half >> a.py; exit 1"], ids=["no change", "a crash"])
def test_gates_that_passed_before_the_work_do_not_make_it_done(repo, scripted, script):
    scripted.script("m-a", script)
    repo.write("gatedeck.yaml", scripted.project()).mission("sub_missions: {a: {gates: {unit: ls}}}").commit()
    summary, parts = autopilot(repo, "--merge")
    assert (summary["merged"], parts["a"]["state"], scripted.turns("m-a")) == (False, "needs you", 3)


def test_a_warning_sign_that_is_only_explained_stays_off_the_target_until_a_human_has_seen_it(make, scripted):
    explain = "gatedeck run; gatedeck evidence integrity --text 'The test is flaky'"
    scripted.script("m-a", f"{build('a')}; {SKIP.format('a')}; {explain}")
    repo = make({"a": []}).write("tests/test_other.py", TEST.format("a")).commit()
    summary, parts = autopilot(repo, "--merge")
    assert (summary["merged"], parts["a"]["state"], parts["M"]["state"]) == (False, "landed", "needs you")
    assert "project/integrity" in parts["a"]["remarks"][0]
    assert queue(repo) == ["M is done on m, and not merged; project/integrity rests on the agent's word"]
    assert "skip" not in repo.git("show", "main:tests/test_a.py")


def test_it_waits_for_a_human_and_goes_on_with_one_grant(make, scripted):
    scripted.script(
        "m-a", "gatedeck ask --allow other.py 'It has the secret'", f"{build('a')}; echo 'SECRET = 2' > other.py"
    )
    repo = make({"a": []}, "allowed_paths: [a.py, tests/]\nforbidden_paths: [other.py]")
    process = repo.spawn("autopilot", "--wait", "--merge")
    wait_until(lambda: queue(repo) == ["scripted asks: May I change other.py? It has the secret"])
    assert [one["state"] for one in repo.ok("agents", "--json").json["agents"]] == ["waiting for you"]
    assert "running M already" in repo.spawn("autopilot").communicate()[1]
    repo.ok("answer", "--grant")
    assert process.wait(120) == 0, process.communicate()
    process.communicate()
    assert repo.git("show", "main:other.py") == "SECRET = 2\n"


def test_work_that_breaks_only_with_its_sibling_goes_back_with_that_sibling_merged(make, scripted):
    scripted.script("m-a", "echo 'VALUE = 5  # built' > a.py")
    scripted.script(
        "m-b",
        "until git cat-file -p m:a.py | grep -q built; do sleep 0.1; done; printf 'import a\\nVALUE = 2 - a.VALUE  # built\\n' > b.py",
        "grep -q built a.py && printf 'import a\\nVALUE = 7 - a.VALUE  # built\\n' > b.py",
    )
    summary, parts = autopilot(make({"a": [], "b": []}), "--merge")
    assert summary["merged"]
    assert "project/tests" in parts["b"]["setbacks"][0]
    assert "now merged into your branch" in scripted.prompt("m-b", 2)


def test_conflict_markers_never_land_even_if_the_agent_commits_them(make, scripted):
    for name in "ab":
        scripted.script(f"m-{name}", f"{build(name)}; echo {name} >> NAMES", "git commit -qam Resolved || true")
    repo = make({"a": [], "b": []})
    _, parts = autopilot(repo, "--merge")
    assert sorted(parts[name]["state"] for name in "ab") == ["landed", "needs you"]
    assert "<<<<<<<" not in repo.git("show", "m:NAMES")


def test_the_missions_own_gates_get_an_agent_too(make, scripted):
    scripted.script("m-a", build("a"))
    scripted.script("m", "echo whole >> NAMES")
    repo = make({"a": []}, "gates: {whole: grep whole NAMES}")
    assert autopilot(repo, "--merge")[0]["merged"]
    assert "M/whole is failed" in scripted.prompt("m", 1)


def test_a_mission_without_parts_is_one_agents_work(repo, scripted):
    scripted.script("m", "echo good > f")
    repo.write("gatedeck.yaml", scripted.project()).mission("gates: {unit: grep good f}").commit()
    assert autopilot(repo, "--merge")[0]["merged"]
    assert worktrees(repo) == ["work"]


def test_no_more_agents_run_at_once_than_there_are_jobs(make, scripted):
    for name in "abc":
        scripted.script(f"m-{name}", f"{scripted.pause(name)}; {build(name)}")
    process = make({name: [] for name in "abc"}).spawn("autopilot", "-j", "2")
    wait_until(lambda: scripted.is_paused("a") and scripted.is_paused("b"))
    time.sleep(1)
    assert not scripted.is_paused("c")
    for name in "abc":
        scripted.release(name)
    process.communicate(timeout=120)
    assert process.returncode == 0


def test_an_attempt_that_takes_too_long_is_ended_with_all_that_it_started(make, scripted):
    scripted.script("m-a", 'setsid sleep 600 & echo $! > "$SCRIPTS/child"; sleep 600')
    _, parts = autopilot(make({"a": []}), "--timeout", "0.02", "--attempts", "1")
    assert "stopped after 0.02 minutes" in parts["a"]["note"]
    assert not is_alive((scripted.folder / "child").read_text())


def test_no_turn_begins_once_the_cost_has_reached_its_limit(make, scripted):
    for name in "abc":
        scripted.script(f"m-{name}", f"{build(name)}; echo '{{\"total_cost_usd\": 0.75}}'")
    summary, parts = autopilot(make({name: [] for name in "abc"}), "-j", "1", "--max-cost", "1")
    assert (summary["cost"], scripted.turns("m-c")) == (1.5, 0)
    assert parts["c"]["note"] == "the agents have cost $1.50, and the limit is $1.00"


def test_stopping_it_ends_its_agents_and_costs_them_no_attempt(make, scripted):
    scripted.script("m-a", f'echo $$ > "$SCRIPTS/pid"; {scripted.pause("a")}', build("a"))
    repo = make({"a": []})
    process = repo.spawn("autopilot", "--attempts", "1")
    wait_until(lambda: scripted.is_paused("a"))
    process.send_signal(signal.SIGINT)
    assert "M is not done" in process.communicate(timeout=60)[0]
    assert not is_alive((scripted.folder / "pid").read_text())
    assert autopilot(repo, "--attempts", "1")[0]["done"]


def test_it_makes_nothing_while_the_plan_waits_for_approval(make):
    repo = make({"a": []}, "approvals: [plan]")
    process = repo.spawn("autopilot")
    assert "gatedeck approve M" in process.communicate()[1]
    assert (process.returncode, worktrees(repo)) == (1, ["work"])


def test_a_part_that_somebody_else_has_is_left_to_them_and_counts_once_it_is_on_the_target(make, scripted):
    scripted.script("m-b", build("b"))
    repo = make({"a": [], "b": ["a"]})
    theirs = Repo(repo.ok("isolate", "a", "--worktree", "--json").json["root"])
    theirs.ok("start", "a", "--as", "Kim")
    assert "Kim on m-a has claimed it" in autopilot(repo)[1]["a"]["note"]
    theirs.write("a.py", "VALUE = 2  # built\n").commit()
    repo.ok("finish", "a")
    assert autopilot(repo, "--merge")[0]["merged"]


def while_its_agent_works(repo, scripted, act, *words):
    """Runs autopilot, and acts while the agent of `top` is in its first turn."""
    process = repo.spawn("autopilot", "--json", *words)
    wait_until(lambda: scripted.is_paused("top"))
    act()
    scripted.release("top")
    summary = json.loads(process.communicate(timeout=240)[0])
    return summary, {part["id"].rpartition("/")[2]: part for part in summary["parts"]}


def test_a_gate_that_the_target_gains_meanwhile_holds_the_mission(make, scripted):
    repo = make({"top": []})
    scripted.script("m-top", f"{scripted.pause('top')}; {build('top')}")

    def add_gate():
        repo.replace("mission.yaml", "top.py}}", "top.py, more: grep -q extra top.py}}").commit()

    summary, _ = while_its_agent_works(repo, scripted, add_gate, "--merge", "--attempts", "1")
    assert not summary["done"]
    assert repo.git("show", "main:top.py") == "VALUE = 1\n"


@pytest.mark.parametrize(
    "rule",
    [
        "    other: {allowed_paths: [other.py], gates: {unit: grep -q built other.py}}\n",
        "    other: {allowed_paths: [other.py]}\n",
        "  forbidden_paths: [NAMES]\n",
        "  gates: {look: {ask: Is it right, by: human}}\n",
    ],
)
def test_finish_judges_a_mission_by_the_rules_that_its_target_has_gained(make, scripted, rule):
    repo = make({"top": []})
    scripted.script("m-top", f"{build('top')}; echo top >> NAMES")
    assert autopilot(repo)[0]["done"]
    repo.write("mission.yaml", (repo / "mission.yaml").read_text() + rule).commit()
    assert not repo.problems("error")
    result = repo("finish", "M")
    assert result.code == 1
    assert "merge main into the branch" in result.text
    assert repo.git("show", "main:top.py") == "VALUE = 1\n"


def test_an_edit_after_a_completion_does_not_land_if_the_turn_crashes(make, scripted):
    repo = make({"top": []})
    scripted.script("m-top", f"{build('top')}; gatedeck complete top; echo '# half' >> top.py; exit 1")
    summary, parts = autopilot(repo, "--merge", "--attempts", "1")
    assert not summary["done"]
    assert "exit code 1" in parts["top"]["note"]


def test_it_leaves_the_uncommitted_work_of_a_human_alone(make, scripted):
    repo = make({"top": []})
    repo.ok("isolate", "top", "--worktree")
    theirs = Repo(f"{repo.root}-m-top").write("top.py", "hours of work\n")
    scripted.script("m-top", build("top"))
    _, parts = autopilot(repo, "--merge")
    assert "has uncommitted work (top.py)" in parts["top"]["note"]
    assert (theirs / "top.py").read_text() == "hours of work\n"
    assert scripted.turns("m-top") == 0


def test_it_does_not_work_in_the_main_checkout(make):
    repo = make({"top": []})
    repo.ok("isolate", "M")
    repo.write("notes.md").git("add", "notes.md")
    assert "switch to another one" in repo("autopilot").err
    assert "A  notes.md" in repo.git("status", "--short")


def test_it_leaves_a_part_to_the_human_who_took_it_over(make, scripted):
    repo = make({"top": []})
    scripted.script("m-top", "echo '# soon' >> top.py")
    autopilot(repo, "--attempts", "1")
    theirs = Repo(f"{repo.root}-m-top")
    theirs.ok("start", "top", "--take-over")
    theirs.write("top.py", "VALUE = 2  # built, in part\n")
    summary, parts = autopilot(repo, "--merge")
    assert not summary["done"]
    assert "has taken it over" in parts["top"]["note"]


def test_it_does_not_abort_a_merge_that_a_human_has_begun(make, scripted):
    repo = make({"top": [], "left": []})
    scripted.script("m-top", f"{build('top')}; echo top >> NAMES")
    autopilot(repo, "--attempts", "1")
    repo.write("NAMES", "names:\nmain\n").commit()
    home = Repo(f"{repo.root}-m")
    subprocess.run(["git", "merge", "main"], cwd=home.root, capture_output=True)
    home.write("NAMES", "resolved with care\n").git("add", "NAMES")
    autopilot(repo, "--attempts", "1")
    assert (home / "NAMES").read_text() == "resolved with care\n"


def test_work_that_fails_only_in_the_merge_queue_ends_with_its_attempts(make, scripted):
    repo = make({"top": []}).replace("mission.yaml", "grep -q built top.py", "bash -c '. ./helper.sh'")
    repo.write(".gitignore", "helper.sh\n").commit()
    scripted.script("m-top", f"{build('top')}; echo true > helper.sh")
    summary, parts = autopilot(repo, "--attempts", "2")
    assert not summary["done"]
    assert "2 attempts failed" in parts["top"]["note"]


def test_markers_that_a_rebase_leaves_do_not_land(make, scripted):
    repo = make({"top": [], "left": []})
    careless = "git merge --abort; git rebase m; sleep 1; git add -A; GIT_EDITOR=true git rebase --continue"
    for name in ("top", "left"):
        scripted.script(f"m-{name}", f"{build(name)}; echo {name} >> NAMES", careless, "true")
    summary, _ = autopilot(repo, "-j", "2", "--attempts", "2")
    assert not summary["done"]
    assert "<<<<<<<" not in repo.git("show", "m:NAMES")
    [agent] = repo.ok("agents", "--json").json["agents"]
    assert agent["state"] != "done"
    assert "conflict markers are left in NAMES" in str(agent)


def test_launched_agents_cannot_keep_each_other_running(make, scripted):
    repo = make({"top": []})
    scripted.script("m-top", f"gatedeck send top again 2> $SCRIPTS/said; {build('top')}")
    assert autopilot(repo)[0]["done"]
    assert scripted.turns("m-top") == 1
    assert "sends no messages" in (scripted.folder / "said").read_text()


def test_a_message_is_told_again_after_a_turn_that_crashed(make, scripted):
    repo = make({"top": []})
    scripted.script("m-top", f"{scripted.pause('top')}; echo '# soon' >> top.py", "exit 1", build("top"))
    summary, _ = while_its_agent_works(repo, scripted, lambda: repo.ok("send", "top", "Use tabs"))
    assert summary["done"]
    assert "Use tabs" in scripted.prompt("m-top", 3)
