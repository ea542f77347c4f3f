"""Which files are the work's, after what git lets people do."""

import subprocess

import pytest
from stand_in import StandIn

FENCED = "allowed_paths: [src/]\ngates: {unit: ls}"


@pytest.fixture
def upstream(repo):
    return repo.mission(FENCED).files("src/a", "docs/d").commit()


def blamed(repo):
    return repo.gate("scope")["changed"]


@pytest.mark.parametrize("remote", ["origin", "upstream"])
def test_what_a_remote_has_is_not_blamed_though_the_local_branch_is_behind(upstream, remote):
    mine = upstream.clone("mine", f"--origin={remote}")
    mine.switch("-c", "work").write("src/a", "2").commit()
    upstream.write("docs/d", "2").commit()
    mine.git("pull", "--rebase", remote, "main")
    assert blamed(mine) == []
    mine.ok("verify", "--base", f"{remote}/main")


def test_the_targets_commits_are_not_blamed_after_the_target_is_rebased(upstream):
    mine = upstream.clone()
    mine.write("docs/mine").commit().ok("start")
    mine.switch("-c", "work").write("src/a", "2").commit()
    upstream.write("docs/d", "2").commit()
    mine.switch("main").git("pull", "--rebase")
    assert blamed(mine.switch("work")) == []
    mine.ok("verify", "--base", "main")


def test_the_target_is_not_blamed_while_a_rebase_waits_at_a_conflict(upstream):
    upstream.switch("-c", "work").ok("start")
    upstream.write("src/a", "2").commit().switch("main").write("src/a", "3").write("docs/d", "2").commit()
    assert subprocess.run(["git", "rebase", "main", "work"], cwd=upstream.root, capture_output=True).returncode
    assert blamed(upstream) == []


@pytest.mark.parametrize("how", ["--rebase", "--no-rebase"])
def test_on_the_target_a_pull_excuses_only_what_it_brings(upstream, how):
    mine = upstream.clone()
    mine.ok("start")
    mine.write("docs/stray").commit()
    upstream.write("docs/d", "2").commit()
    mine.git("pull", "--no-edit", how)
    assert blamed(mine) == ["docs/stray"]


def test_an_early_completion_excuses_nothing_that_follows_on_the_branch(repo):
    repo.files("a").mission("gates: {size: {measure: lines_changed, max: 5}}").commit().switch("-c", "work")
    repo.write("a", "one\n").ok("complete")
    assert repo.commit().write("b", "line\n" * 9).commit().state("size") == "failed"


def test_a_closed_mission_is_closed_in_a_shallow_clone(upstream):
    upstream.write("src/a", "2").ok("complete")
    upstream.commit().write("docs/d", "later").commit()
    assert upstream.clone("ci", "--depth=1").ok("check", "--json").json["missions"][0]["state"] == "closed"


def test_untracked_files_from_before_the_work_are_in_no_record(upstream):
    upstream.files("scratch/private-name").ok("start")
    upstream.write("src/a", "2").ok("complete")
    assert [path for path in upstream.records() if "private-name" in path.read_text()] == []


def test_one_new_line_in_a_file_that_was_committed_with_crlf_is_one_line(repo):
    repo.mission("gates: {size: {measure: lines_changed, max: 5}}").write("old", "line\r\n" * 50).commit()
    repo.write(".gitattributes", "* text=auto\n").git("add", ".gitattributes")
    repo.git("commit", "-m", "Attributes")
    repo.ok("start")
    assert repo.write("old", "line\r\n" * 51).gate("size")["value"] == 1


@pytest.mark.parametrize("on_a_branch", [False, True])
def test_work_goes_into_develop_where_the_team_has_that_branch(upstream, on_a_branch):
    upstream.switch("-c", "develop").write("docs/d", "not released yet").commit().switch("main")
    mine = upstream.clone().switch("develop")
    if on_a_branch:
        mine.switch("-c", "work")
    assert blamed(mine.write("docs/stray").commit()) == ["docs/stray"]


def test_a_commit_to_the_target_before_the_first_hook_is_not_the_branchs(upstream):
    upstream.ok("start")
    upstream.switch("-c", "work").switch("main").write("docs/d", "2").commit().switch("work").git("merge", "main")
    assert StandIn(upstream).stop() == ""
    assert blamed(upstream) == []


def test_an_edit_that_the_target_has_had_and_undone_is_blamed(upstream):
    upstream.switch("-c", "work").write("docs/d", "2").commit().switch("main").write("docs/d", "2").write("f").commit()
    upstream.git("revert", "--no-edit", "HEAD")
    assert blamed(upstream.switch("work")) == ["docs/d"]
