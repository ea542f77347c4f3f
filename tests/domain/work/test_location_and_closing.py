"""Work is completed where it is, and a mission closes only on what landed."""

import pytest
from gatedeck.domain.api import Workspace, look_around
from repo import Repo

MISSION = """
sub_missions:
  a: {allowed_paths: [a], gates: {t: '! grep BAD a/x'}}
  b: {depends_on: [a], allowed_paths: [b], gates: {t: ls}}
"""


@pytest.fixture
def shop(repo):
    return repo.mission(MISSION).files("a/x", "b/x", "README").commit()


def isolated(shop, *options):
    return Repo(shop.ok("isolate", "a", "--json", *options).json["root"])


def mission(repo):
    return repo("status", "--json").json["missions"][0]


@pytest.mark.parametrize("command", [("complete", "a"), ("complete", "M"), ("finish", "M")])
@pytest.mark.parametrize("how", ["claimed there", "claimed first", "on a branch", "done there"])
def test_work_that_is_elsewhere_is_not_completed_here(shop, how, command):
    if how == "claimed first":
        shop.ok("start", "a")
    options = () if how == "on a branch" else ("--worktree",)
    there = shop.worktree("w") if how.endswith("there") else isolated(shop, *options)
    if how != "claimed first":
        there.ok("start", "a")
    there.write("a/x", "new").commit()
    if how == "done there":
        there.ok("complete", "a")
    if how == "on a branch":
        shop.switch("main")
    result = shop(*command)
    assert result.code == 1
    assert "this tree lacks that work" in result.text
    assert not shop.records("completion")


def test_work_that_is_taken_over_or_merged_is_completed_here(shop):
    there = isolated(shop, "--worktree")
    there.ok("start", "a")
    there.write("a/x", "new").commit()
    shop.git("merge", "m-a")
    shop.ok("complete", "a")
    shop.commit().worktree("w").ok("start", "b")
    shop.ok("start", "b", "--take-over")
    shop.ok("complete", "b")


@pytest.mark.parametrize("is_isolated", [True, False])
def test_what_comes_from_the_branch_that_it_goes_into_is_not_blamed(shop, is_isolated):
    shop.switch("-c", "develop")
    if is_isolated:
        isolated(shop)
    else:
        shop.switch("-c", "m-a")
    shop.ok("start", "a")
    shop.write("a/x", "new").commit().switch("develop").write("README", "theirs").commit().switch("m-a")
    if is_isolated:
        shop.git("merge", "--no-edit", "develop")
        assert shop.state("a/scope") == "passed"
    assert shop.write("README.new").commit()("finish", "a", "--into", "develop").code == 1
    (shop / "README.new").unlink()
    shop.commit().ok("finish", "a", "--into", "develop")


def test_a_closed_change_verifies_nothing_more(repo):
    repo.files("f").commit().ok("start", "one", "--scope", "x")
    repo.write("f", "2").ok("complete", "one", "--verify", "grep 2 f")
    repo.commit().write("f", "BAD")
    assert repo("complete", "one", "--verify", "grep 2 f").code == 1
    assert "closed already" in repo.ok("complete", "one").out


@pytest.mark.parametrize("squash", [True, False])
@pytest.mark.parametrize("later", ["", "a/x", "README"])
def test_a_merge_closes_the_mission_and_its_commands_judge_the_later_edits(shop, later, squash):
    shop.switch("-c", "f").ok("start", "M")
    shop.write("a/x", "new").ok("complete", "M")
    shop.commit()
    if later:
        shop.write(later, "BAD").commit()
    shop.switch("main").write("b/x", "theirs").commit().git("merge", "--squash" if squash else "--no-edit", "f")
    if squash:
        shop.commit()
    assert (mission(shop)["state"], mission(shop)["reason"]) == ("closed", "verified")
    assert shop("run").code == (later == "a/x")


@pytest.mark.parametrize(("first", "is_replaced"), [("./tset.sh", True), ("no-such-tool", True), ("./test.sh", False)])
def test_only_a_command_that_never_began_is_replaced(repo, first, is_replaced):
    (repo.write("test.sh", "#!/bin/sh\nno-such-tool\n") / "test.sh").chmod(0o755)
    repo.commit().ok("start", "one", "--scope", "x")
    assert repo.write("f")("complete", "one", "--verify", first).code == 1
    assert (repo("complete", "one", "--verify", "true").code == 0) == is_replaced
    assert first in repo("report").out


def test_a_judgment_of_work_in_another_worktree_is_pointed_there(repo):
    repo.mission("sub_missions: {a: {gates: {look: {judge: human}}}}").files("f").commit()
    there = isolated(repo, "--worktree")
    there.write("f", "new").ok("start", "a")
    assert f"gatedeck -C {there.root} evidence" in look_around(Workspace.open(repo.root)).board.gate("M/a/look").next
    for words in (("why", "look"), ("evidence", "look", "--text", "Fine")):
        assert "This is about this checkout" in repo.ok(*words).err


def test_isolating_excuses_nothing_that_the_work_did_before(shop):
    shop.ok("start", "a")
    shop.switch("-c", "feature").write("README", "stray").commit()
    isolated(shop)
    shop.switch("feature").write("README", "again").commit().switch("m-a").git("merge", "--no-edit", "feature")
    assert shop.state("a/scope") == "failed"
    assert shop("finish", "a").code == 1


@pytest.mark.parametrize("target", ["a", "M"])
def test_a_missions_branch_is_missed_until_its_files_are_here_even_by_a_squash(shop, target):
    shop.ok("isolate", "M")
    shop.ok("start", "M")
    shop.write("a/x", "new").commit().switch("main")
    assert "lacks that work" in shop("complete", target).text
    shop.git("merge", "--squash", "m")
    shop.commit().ok("complete", target)


def test_work_that_was_given_back_elsewhere_can_be_taken_up_here(shop):
    there = isolated(shop, "--worktree")
    there.ok("start", "a")
    there.ok("release", "a")
    shop.ok("start", "a")
    shop.write("a/x", "new").ok("complete", "a")


def test_closed_missions_cost_no_call_of_git_each(repo):
    repo.files("f").commit()

    def calls_after_closing(*names):
        for name in names:
            repo.ok("start", name, "--scope", "x")
            repo.write("f", name).ok("complete", name, "--verify", "true")
            repo.commit().ok("check")
        return repo.write("f").commit().spawn("check", "-v").communicate()[1].count(" git ")

    assert calls_after_closing("one") >= calls_after_closing("two", "three", "four") - 1
