"""What a checkout cannot see is unknown, and never passed."""

import shutil

import pytest
from repo import Repo
from stand_in import StandIn

GATES = "gates: {all: 'true', api: {run: 'true', paths: [api/**]}}"


@pytest.fixture(params=["--no-sparse-index", "--sparse-index"])
def narrow(request):
    return lambda repo, *folders: repo.git("sparse-checkout", "set", "--cone", request.param, *folders)


def test_a_gate_is_not_run_while_files_of_its_scope_are_outside_the_cone(repo, narrow):
    narrow(repo.files("api/a", "web/b").mission(GATES).commit(), "api", ".mission")
    assert repo("run").code == 1
    assert repo.state("api") == "passed"
    for options in ((), ("--staged",)):
        assert "web/b (outside the sparse checkout); run `git sparse-checkout add" in repo("check", *options).text
    repo.git("sparse-checkout", "disable")
    assert repo.state("all") == "pending"


def test_a_pass_from_a_whole_checkout_counts_except_in_verify(repo, narrow):
    repo.files("api/a", "web/b").mission(GATES).commit().ok("run")
    narrow(repo.commit(), "api", ".mission")
    repo.ok("check")
    assert repo("verify", "--base", "main").code == 1
    assert repo.write("api/a", "new").state("all") == "error"


def test_a_workspace_in_a_subfolder_lacks_the_files_above_it(repo, narrow):
    inner = Repo(repo / "sub").files("api/a").mission(GATES)
    narrow(repo.files("web/b").commit(), "sub")
    assert "../web/b" in inner.gate("all")["reason"]
    assert inner.state("api") == "pending"


def test_records_outside_the_cone_are_an_error(repo, narrow):
    repo.files("api/a").mission(GATES).commit().ok("run")
    narrow(repo.commit(), "api")
    assert "git sparse-checkout add .mission" in repo.problems("error")[0]
    assert repo("complete").code != 0
    agent = StandIn(repo)
    agent.edit("api/a", "new")
    assert agent.stop() == ""
    repo.git("sparse-checkout", "add", ".mission")
    assert repo.problems("error") == []


def test_definitions_outside_the_cone_are_read_from_git(repo, narrow):
    repo.write("web/MUSTS.yml", "checks: {lint: {uses: command, with: {run: 'true'}}}").files("api/a", "web/b")
    repo.write("changes/add/proposal.md", "# Add\n").write("changes/add/tasks.md", "- [ ] 1. Write it\n")
    whole = repo.mission("gates: {api: {run: 'true', paths: [api/**]}}").commit().gates()
    narrow(repo, "api", ".mission")
    assert repo.gates().keys() == whole.keys()
    assert repo.problems("error") == []
    repo.write("api/a", "new").ok("complete", "M")


def test_an_agent_is_not_held_for_a_gate_that_cannot_run(repo, narrow):
    narrow(repo.files("api/a", "web/b").mission("gates: {all: 'true'}").commit(), "api", ".mission")
    agent = StandIn(repo)
    agent.edit("api/a", "new")
    assert agent.stop() == ""
    assert agent.shown["state"] == "waiting for you"


@pytest.mark.parametrize("path", ["web/b", "web", "lib/secret.txt"])
def test_a_file_gate_does_not_call_an_absent_file_missing(outer, narrow, path):
    clone = outer.files("web/b").mission(f"gates: {{f: {{file: {path}}}}}").commit().clone()
    narrow(clone, "app")
    assert clone.state("f") == "error"
    assert "this checkout lacks" in clone.gate("f")["reason"]


def test_a_submodule_at_any_depth_must_be_checked_out(outer):
    gates = """
    gates:
      all: ls
      app: {run: ls, paths: [app/**]}
      not-lib: {run: ls, exclude_paths: [lib/**]}
      not-deep: {run: ls, exclude_paths: [lib/deep/**]}
      src: {run: ls, paths: [lib/src/**]}
    """
    clone = outer.mission(gates).commit().clone()

    def errors():
        return {name for name, gate in clone.gates().items() if gate["state"] == "error"}

    assert errors() == {"M/all", "M/not-deep", "M/src"}
    clone.git("submodule", "update", "--init")
    assert errors() == {"M/all"}
    assert "lib/deep (a submodule that is not checked out)" in clone.gate("all")["reason"]
    clone.git("submodule", "update", "--init", "--recursive")
    assert errors() == set()
    clone.git("submodule", "deinit", "--all")
    assert "M/src" in errors()


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
def test_an_lfs_pointer_is_not_the_file(repo, monkeypatch):
    repo.git("lfs", "install")
    repo.git("lfs", "track", "*.bin")
    repo.write("data.bin", "content").mission("gates: {t: ls, f: {file: data.bin}}").commit()
    repo.write("sample.txt", repo.git("cat-file", "blob", "HEAD:data.bin")).commit()
    assert repo.state("t") == "pending"
    monkeypatch.setenv("GIT_LFS_SKIP_SMUDGE", "1")
    clone = repo.clone()
    assert "lacks data.bin (only a Git LFS pointer); run `git lfs pull`" in clone.gate("t")["reason"]
    assert clone.state("f") == "error"
    clone.git("lfs", "pull")
    clone.ok("run")


def test_a_run_without_the_files_does_not_replace_a_failure(repo, narrow):
    repo.files("api/a", "web/b").mission("gates: {t: test ! -f web/b}").commit()("run")
    narrow(repo.commit(), "api", ".mission")
    assert repo("run", "--force").code == 1
    assert repo.state("t") == "failed"


def test_the_same_files_are_metadata_in_a_sparse_checkout(repo, narrow):
    repo.files("api/a", "openspec/project.md").mission("gates: {t: ls}").commit().ok("run")
    narrow(repo.commit(), "api", ".mission")
    assert repo.state("t") == "passed"
