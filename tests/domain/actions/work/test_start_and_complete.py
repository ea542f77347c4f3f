"""Starting, claiming, completing and closing."""

import json
import subprocess

import pytest
from repo import GATEDECK

DIAMOND = """
gates: {all: {run: "! grep -r broken a b c d"}}
sub_missions:
  a: {allowed_paths: [a/**], gates: {unit: {run: "grep -q work a/1"}}}
  b: {depends_on: a, allowed_paths: [b/**], gates: {unit: {run: "grep -q work b/1"}}}
  c: {depends_on: a, allowed_paths: [c/**], gates: {unit: {run: "grep -q work c/1"}}}
  d: {depends_on: [b, c], allowed_paths: [d/**], gates: {unit: {run: "grep -q work d/1"}}}
"""


@pytest.fixture
def diamond(repo):
    return repo.mission(DIAMOND).files("a/1", "b/1", "c/1", "d/1").commit()


def finish(repo, *names):
    for name in names:
        repo.ok("start", name)
        repo.write(f"{name}/1", "work").ok("complete", name)
    return repo


def test_completion_frees_dependants_in_order(diamond):
    assert diamond.progress() == {"a": "ready", "b": "blocked", "c": "blocked", "d": "blocked"}
    assert [sub["level"] for sub in diamond.subs().values()] == [0, 1, 1, 2]
    assert "blocked by a" in diamond("start", "b").err
    assert "blocked by a" in diamond("complete", "b").err
    assert diamond("complete", "a").code == 1
    assert finish(diamond, "a").progress() == {"a": "done", "b": "ready", "c": "ready", "d": "blocked"}
    assert diamond("start", "a").code == 1


def test_a_later_edit_flags_recheck_and_a_recorded_failure_reopens(diamond):
    finish(diamond, "a").write("a/1", "undone")
    assert (diamond.progress()["a"], diamond.progress()["b"]) == ("done, recheck", "ready")
    diamond("run", "a")
    assert (diamond.progress()["a"], diamond.progress()["b"]) == ("active", "blocked")
    diamond.write("a/1", "work again").ok("run", "a")
    assert diamond.progress()["a"] == "active"
    diamond.ok("complete", "a")
    assert diamond.progress()["a"] == "done"


def test_siblings_do_not_spoil_each_others_runs_but_a_dependency_does(diamond):
    finish(diamond, "a", "b", "c")
    assert set(diamond.progress().values()) == {"done", "ready"}
    diamond.write("a/2")
    assert [diamond.state(f"{name}/unit") for name in "abc"] == ["stale"] * 3


def test_an_accepted_risk_stays_visible_in_the_completion(diamond):
    diamond.ok("accept-risk", "a/unit", "--reason", "Later", "--confirm")
    assert diamond.ok("complete", "a", "--json").json["outcome"] == "accepted-risk"
    assert (diamond.progress()["a"], diamond.progress()["b"]) == ("accepted-risk", "ready")
    diamond.write("a/1", "work").ok("complete", "a")
    assert diamond.progress()["a"] == "done"


def test_a_sub_mission_without_gates_is_unmet_until_completed(repo):
    repo.mission("gates: {t: ls}\nsub_missions:\n  a:\n").files("f").commit()
    assert (repo("run").code, repo("complete", "M").code) == (1, 1)
    assert "unchecked, 0 files changed" in repo.ok("complete", "a").out
    repo.ok("check")


def test_one_holder_can_work_a_whole_mission(diamond):
    diamond.ok("start", "M")
    for name in "abcd":
        diamond.write(f"{name}/1", "work")
    assert diamond.write("stray")("complete", "M").code == 1
    (diamond / "stray").unlink()
    diamond.ok("complete", "M")
    assert set(diamond.progress().values()) == {"done"}


def test_a_mission_closes_when_its_completion_reaches_the_default_branch(diamond):
    def state():
        return diamond("status", "--json").json["missions"][0]["state"]

    finish(diamond.switch("-c", "work"), *"abcd").ok("complete", "M")
    assert diamond.commit()
    assert state() == "done"
    diamond.switch("main").git("merge", "--squash", "work")
    diamond.commit().write("a/1", "broken")
    assert (state(), diamond("run").code, diamond.state("all")) == ("closed", 1, "failed")
    assert "Gates at completion" in diamond("report").out
    diamond.replace("mission.yaml", "Its goal", "New work")
    assert (state(), diamond("check").code) == ("ready", 1)


def test_a_claim_has_one_holder_and_can_be_released_or_taken_over(diamond):
    diamond.ok("start", "a", "--as", "one")
    diamond.ok("start", "a", "--as", "one")
    refusal = diamond("start", "a", "--as", "two")
    assert refusal.code == 1
    assert "claimed by one" in refusal.err
    assert "s ago" in refusal.err
    diamond.ok("start", "a", "--as", "two", "--take-over")
    assert diamond.subs()["a"]["holder"] == "two"
    assert "taken over from one" in diamond("history").out
    diamond.ok("release", "a")
    assert (diamond.progress()["a"], diamond("release", "a").code) == ("ready", 1)


@pytest.mark.parametrize("words", [("start", "a"), ("next", "--claim")])
def test_of_many_claims_at_once_across_worktrees_one_wins(diamond, words):
    trees = [diamond, diamond.worktree("one"), diamond.worktree("two")]
    for tree in trees:
        tree.ok("status")
    racers = [trees[number % 3].spawn(*words, "--as", f"w{number}") for number in range(9)]
    codes = [racer.wait() for racer in racers]
    assert sorted(codes) == [0] + [1] * 8
    assert {tree.subs()["a"]["holder"] for tree in trees} == {f"w{codes.index(0)}"}


def test_a_dependant_in_another_worktree_waits_for_the_merge(diamond):
    first, second = diamond.worktree("first"), diamond.worktree("second")
    finish(first, "a").commit()
    assert (second.progress()["b"], second.subs()["b"]["reason"]) == ("blocked", "by a; merge first")
    assert "merge" in second("start", "a").err
    second.git("checkout", "first", "--", ".mission")
    assert second.progress()["b"] == "blocked"
    assert "does not hold that work" in second.subs()["a"]["reason"]
    second.commit().git("merge", "-q", "--no-edit", "first")
    assert second.progress()["b"] == "ready"


WORKER = """
until "$0" next --json | grep -q '"ready": \\[\\], "waiting": \\[\\]'; do
  id=$("$0" next --claim --as "$1" --json | sed -n 's/.*"claimed": "[^/]*\\/\\([a-z]*\\)".*/\\1/p')
  [ -n "$id" ] || { sleep .1; continue; }
  mkdir -p "$id"; sleep .3; echo "$1" > "$id/part.txt"
  # The other worker's edit makes a run of the project's checks stale, if it lands during that run.
  "$0" complete "$id" || "$0" complete "$id" || "$0" complete "$id" || exit 1
done
"""


def test_two_scripts_carry_a_diamond_from_init_to_report(repo):
    repo.write("Makefile", "test:\n\ttest -f Makefile\n").commit().ok("init", "Build it in five parts")
    parts = {"base": "", "left": "base", "middle": "base", "right": "base", "last": "left,middle,right"}
    for name, after in parts.items():
        repo.ok("add", name, "--depends-on", after, "--allow", f"{name}/**", "--test", f"test -s {name}/part.txt")
    repo.commit()
    workers = [subprocess.Popen(["sh", "-c", WORKER, GATEDECK, name], cwd=repo.root) for name in ("one", "two")]
    try:
        assert [worker.wait(90) for worker in workers] == [0, 0]
    finally:
        for worker in workers:
            worker.kill()
    assert {(repo / name / "part.txt").read_text() for name in parts} == {"one\n", "two\n"}
    repo.ok("complete")
    report = repo.ok("report").out
    assert report.startswith("# gatedeck report: Done\n")
    for name in parts:
        assert f"| WORK/{name} | {name}/part.txt | added |" in report
    assert (
        len({json.loads(path.read_text())["subject"] for path in repo.records("start")})
        == len(repo.records("start"))
        == 5
    )


def test_workers_that_give_no_name_do_not_all_win(diamond):
    diamond.ok("status")
    racers = [diamond.spawn("start", "a") for _ in range(4)]
    assert sorted(racer.wait() for racer in racers) == [0, 1, 1, 1]


def test_a_dependant_may_undo_what_its_dependency_did(repo):
    repo.files("f").mission("sub_missions: {a: {gates: {u: ls}}, b: {depends_on: a, gates: {u: pwd}}}").commit()
    repo.ok("start", "a")
    repo.write("shim").ok("complete", "a")
    repo.ok("start", "b")
    (repo / "shim").unlink()
    repo.ok("complete", "b")


def test_the_commands_of_a_closed_mission_go_on_without_a_project_file(repo):
    repo.write("a", "good").mission("gates: {t: grep good a}").commit().ok("complete")
    assert repo.write("a", "bad").commit()("check").code == 1
    repo.write("a", "good again").ok("complete")
    assert repo.commit().write("a", "bad").state("t") == "stale"


def test_a_mission_that_is_rewritten_after_it_closed_starts_afresh(diamond):
    diamond.replace("mission.yaml", "  gates: {all", "  done_when: [It works]\n  gates: {all").commit()
    finish(diamond, *"abcd").ok("evidence", "it-works", "--text", "Yes")
    diamond.ok("complete")
    diamond.commit().replace("mission.yaml", "Its goal", "Other work").replace("mission.yaml", "[a/**]", "[x/**]")
    assert (diamond.progress()["a"], diamond.state("it-works"), diamond.state("all")) == ("ready", "pending", "passed")
    assert "M/plan" not in diamond.gates()
    diamond.ok("start", "a")
    assert diamond.write("a/1", "more work").state("a/scope") == "failed"


def test_deleting_a_mission_that_a_failure_reopened_needs_a_human(repo):
    repo.write(".mission/missions/other.yaml", "mission: {title: t, goal: g, gates: {f: {file: a}}}")
    repo.write("a", "good").mission("gates: {t: grep good a}").commit().switch("-c", "work").ok("complete", "M")
    repo.write("a", "bad")("run")
    (repo / "mission.yaml").unlink()
    assert repo.gate("M/plan")["waiting_on"] == "human"
