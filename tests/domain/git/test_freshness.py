"""Evidence is bound to content."""

import os
import shutil
import subprocess
import time

import pytest
from repo import Repo


@pytest.fixture
def passed(repo):
    repo.mission('gates: {unit: {run: "true", paths: ["src/**"], exclude_paths: ["*.log"]}}')
    repo.files("src/a.py", "src/b.py", "docs/guide.md").write(".gitignore", "*.pyc\n").commit()
    repo.ok("run")
    return repo


CHANGES = {
    "edit": (lambda repo: repo.write("src/a.py", "other"), ["src/a.py"]),
    "new file": (lambda repo: repo.write("src/new/c.py"), ["src/new/c.py"]),
    "deletion": (lambda repo: (repo / "src/a.py").unlink(), ["src/a.py"]),
    "rename": (lambda repo: repo.git("mv", "src/a.py", "src/c.py"), ["src/a.py", "src/c.py"]),
    "mode": (lambda repo: (repo / "src/a.py").chmod(0o755), ["src/a.py"]),
    "link": (lambda repo: (repo / "src/l").symlink_to("a.py"), ["src/l"]),
    "odd name": (lambda repo: repo.write('src/a "b"\né\\.py'), ['src/a "b"\né\\.py']),
}


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize("change", CHANGES)
def test_a_change_makes_it_stale_and_its_reversal_mends_it(passed, change, committed):
    make, changed = CHANGES[change]
    base = passed.commit().git("rev-parse", "HEAD").strip()
    make(passed)
    if committed:
        passed.commit()
    assert (passed.state("unit"), passed.gate("unit")["changed"]) == ("stale", changed)
    assert passed("check").code == 1
    passed.git("reset", "-q", "--hard", base)
    passed.git("clean", "-qfd")
    assert passed.state("unit") == "passed"


@pytest.mark.parametrize("trustctime", ["true", "false"])
@pytest.mark.parametrize("age", [0, 3600])
def test_a_same_size_edit_with_its_mtime_restored_is_seen(passed, age, trustctime):
    passed.git("config", "core.trustctime", trustctime)
    then = time.time_ns() - age * 10**9
    os.utime(passed.write("src/a.py", "one") / "src/a.py", ns=(then, then))
    passed.commit().ok("run")
    os.utime(passed.write("src/a.py", "two") / "src/a.py", ns=(then, then))
    assert passed.state("unit") == "stale"
    time.sleep(1.1)
    passed.files("docs/more.md").git("add", "docs")
    assert passed.state("unit") == "stale"


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_is_told_to_overlook_is_seen(passed, flag):
    passed.git("update-index", flag, "src/a.py")
    assert passed.state("unit") == "passed"
    assert passed.write("src/a.py", "hidden").state("unit") == "stale"


def test_it_holds_after_a_commit_a_touch_and_in_a_clone(passed):
    passed.write("src/a.py", "uncommitted").write("src/new.py").ok("run")
    assert passed.commit().state("unit") == "passed"
    (passed / "src/a.py").touch()
    assert passed.state("unit") == "passed"
    assert passed.clone().state("unit") == "passed"
    assert passed.clone("crlf", "--config", "core.autocrlf=true").state("unit") == "passed"


def test_changes_outside_its_scope_leave_it_alone(passed):
    passed.write("docs/guide.md", "more").write("src/run.log").write("src/a.pyc").write("other/src/a.py")
    assert passed.state("unit") == "passed"


def test_bookkeeping_is_out_of_scope_unless_named(repo):
    repo.mission(
        'gates: {all: {run: "true"}, yaml: {run: ":", paths: ["*.yaml"]}, own: {run: ls, paths: mission.yaml}}'
    )
    repo.files("a.yaml").commit().ok("run")
    repo.replace("mission.yaml", "Its goal", "Another goal").write("mission-history.yaml", "timeline: []")
    repo.ok("decide", "Something")
    assert [repo.state(name) for name in ("all", "yaml", "own")] == ["passed", "passed", "stale"]


def test_a_changed_definition_makes_it_stale_and_a_comment_does_not(passed):
    passed.replace("mission.yaml", "gates:", "# a note\n  gates:")
    assert passed.state("unit") == "passed"
    passed.replace("mission.yaml", '"true"', '":"')
    assert passed.gate("unit")["reason"] == "its definition changed since it passed"


def test_an_earlier_content_finds_its_result_again_and_run_shares_it(passed):
    original = (passed / "src/a.py").read_text()
    passed.write("src/a.py", "later").ok("run")
    passed.write("src/a.py", original)
    assert "only this checkout" in passed.gate("unit")["reason"]
    assert (passed("check").code, passed("check", "--shared").code) == (0, 1)
    assert passed.ok("run", "--json").json["runs"] == []
    assert passed.commit().clone().state("unit") == "passed"


def test_changed_is_null_when_the_commit_is_not_there(passed):
    shallow = passed.commit().write("src/a.py", "later").commit().clone("shallow", "--depth=1")
    assert (shallow.state("unit"), shallow.gate("unit")["changed"]) == ("stale", None)


def test_it_works_before_the_first_commit(repo):
    repo.mission('gates: {unit: {run: "true"}}').files("a.py").ok("run")
    assert repo.write("b.py").gate("unit")["changed"] == ["b.py"]
    (repo / "b.py").unlink()
    assert repo.commit().state("unit") == "passed"


def test_a_workspace_in_a_subfolder_sees_only_its_own_files(repo):
    inner = Repo(repo / "apps/shop")
    inner.mission('gates: {unit: {run: test -f src/a.py, paths: ["/src/**"]}}').files("src/a.py")
    repo.files("src/a.py").commit()
    Repo(inner / "src").ok("run")
    repo.write("src/a.py", "outside")
    assert inner.state("unit") == "passed"
    assert inner.write("src/a.py", "inside").gate("unit")["changed"] == ["src/a.py"]
    assert "+inside" in inner("why", "unit").out
    repo.commit()
    assert inner.gate("unit")["changed"] == ["src/a.py"]


def test_a_submodule_counts_by_its_commit_and_its_edits(passed, tmp_path):
    library = Repo.create(tmp_path / "library").files("lib.py").commit()
    passed.git("submodule", "add", "-q", library.root, "src/lib")
    passed.ok("run")
    assert passed.commit().state("unit") == "passed"
    passed.write("src/lib/lib.py", "one").ok("run")
    assert passed.write("src/lib/lib.py", "two").gate("unit")["changed"] == ["src/lib"]


def test_a_worktree_inside_the_checkout_is_not_its_content(passed):
    passed.git("worktree", "add", "-q", "src/elsewhere")
    assert passed.state("unit") == "passed"


def test_a_conflicted_file_is_a_change(passed):
    passed.commit().switch("-c", "side").write("src/a.py", "side").commit()
    passed.switch("main").write("src/a.py", "main").ok("run")
    with pytest.raises(AssertionError, match="CONFLICT"):
        passed.commit().git("merge", "side")
    assert passed.gate("unit")["changed"] == ["src/a.py"]


def test_gits_variables_from_a_hook_are_not_followed(passed, tmp_path, monkeypatch):
    other = Repo.create(tmp_path / "other").files("z").commit()
    monkeypatch.setenv("GIT_DIR", str(other / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(other / ".git/index"))
    assert passed.state("unit") == "passed"


def test_staged_judges_the_index(passed):
    original = (passed / "src/a.py").read_text()
    passed.write("src/a.py", "unstaged")
    assert (passed("check").code, passed("check", "--staged").code) == (1, 0)
    passed.git("add", "src")
    passed.write("src/a.py", original)
    assert (passed("check").code, passed("check", "--staged").code) == (0, 1)


def test_files_that_vanish_while_they_are_read_do_no_harm(passed):
    churn = "mkdir build; while :; do for n in $(seq 200); do : > build/$n; done; rm build/*; done"
    builder = subprocess.Popen(["sh", "-c", churn], cwd=passed.root)
    try:
        assert {passed("check").code for _ in range(40)} == {0}
    finally:
        builder.kill()
        builder.wait()


def test_after_a_commit_only_its_changes_are_read_and_the_answer_is_the_same(repo):
    subs = "sub_missions:\n  a: {allowed_paths: [a], gates: {t: ls}}\n  b: {depends_on: [a], gates: {t: ls}}"
    repo.mission(f"protected_paths: [p]\n{subs}").files("a/f", "p/x", "p/y").commit().ok("start", "a")
    repo.write("a/f", "new").ok("complete", "a")
    repo.commit().ok("status")
    (repo / "p/x").unlink()
    repo.write("p/z", "new").write("lib/MUSTS.yml", "checks: {c: {uses: agent, with: {facts: [f]}}}").commit()
    carried = repo("status", "--json")
    shutil.rmtree(repo / ".mission/local/cache")
    assert carried.out == repo("status", "--json").out
    assert "p/x removed" in carried.out
    assert "lib/c" in carried.out
    assert "ls-tree" not in repo.write("a/f", "newer").commit().spawn("status", "-v").communicate()[1]
