"""A new worktree is ready to work in, and its checks see its own code."""

import os
import shutil
import venv

import pytest
from repo import Repo


def project(repo, keys=""):
    return repo.write("gatedeck.yaml", f"project: {{checks: {{t: ls}}, {keys}}}").files("a")


def isolated(repo, name="fix"):
    return Repo(repo.ok("isolate", name, "--worktree", "--json").json["root"])


@pytest.mark.parametrize("listed", [".env*\nconfig/local/\n", "\ufeff.env*\r\n\r\n# Mine\r\n/config/local/**\r\n"])
def test_ignored_files_that_are_listed_are_copied(repo, listed):
    project(repo).write(".gitignore", ".env\nconfig/\nnode_modules\n").write(".worktreeinclude", listed).commit()
    repo.files(".env", ".env.untracked", "config/local/key", "config/other")
    (repo / ".env").chmod(0o600)
    work = isolated(repo)
    assert work.git("ls-files", "--others", "--", ":!.mission").split() == [".env", "config/local/key"]
    assert (work / ".env").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("ignored", ["", ".claude/"])
def test_the_hooks_come_along_and_are_no_part_of_the_work(repo, ignored):
    project(repo, "forbidden_paths: [.claude/, lock], setup: touch lock").write(".gitignore", ignored).commit()
    repo.ok("install", "claude")
    work = isolated(repo)
    assert "gatedeck hook stop" in (work / ".claude/settings.json").read_text()
    work.write("a", "2").git("commit", "-am", "Work")
    work.ok("finish")
    assert (work.root.exists(), repo.git("ls-files").split()) == (False, [".gitignore", "a", "gatedeck.yaml"])


def test_a_failed_setup_leaves_nothing_and_a_second_try_works(repo, tmp_path):
    project(repo, f"setup: 'echo Fetching; ls {tmp_path}/online; date +%N >> built'").write(
        ".gitignore", "built"
    ).commit()
    result = repo("isolate", "fix", "--worktree")
    assert (result.code, "started  project/setup" in result.err, "Fetching\nls:" in result.err) == (1, True, True)
    assert (repo.git("branch"), repo.git("worktree", "list").count("\n")) == ("* main\n", 1)
    (tmp_path / "online").touch()
    work = isolated(repo)
    assert isolated(repo).root == work.root
    assert len((work / "built").read_text().split()) == 2


def test_a_worktree_that_was_deleted_by_hand_is_made_again(repo):
    work = isolated(project(repo).commit()).write("new").commit()
    shutil.rmtree(work.root)
    assert (isolated(repo) / "new").exists()


def test_submodules_come_from_this_checkout_with_their_unpushed_commits(repo, tmp_path):
    inner = Repo.create(tmp_path / "inner").files("i").commit()
    lib = Repo.create(tmp_path / "lib")
    lib.git("submodule", "add", inner.root, "inner")
    project(repo).git("submodule", "add", lib.commit().root, "lib")
    repo.git("submodule", "update", "--init", "--recursive")
    Repo(repo / "lib").files("unpushed").commit()
    shutil.rmtree(inner.root)
    work = isolated(repo.commit())
    assert ((work / "lib/unpushed").exists(), (work / "lib/inner/i").exists()) == (True, True)
    assert work.git("status", "-s") == ""
    Repo(work / "lib").files("more").commit()
    assert "Removed the branch and its worktree" in work.commit().ok("finish").out
    assert ((repo / "lib/more").exists(), repo.git("status", "-s")) == (True, "")


FINDER = """
import sys, importlib.util
MAPPING = {"shop": %r}
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name in MAPPING:
            return importlib.util.spec_from_file_location(name, MAPPING[name] + "/__init__.py")
sys.meta_path.append(Finder)
"""


def install_editable(repo, environment, style):
    venv.create(environment)
    [packages] = environment.glob("lib/*/site-packages")
    source = f"{repo.root.resolve()}/src"
    (packages / "__editable__.shop.pth").write_text(source if style == "path" else "import __editable___shop_finder")
    (packages / "__editable___shop_finder.py").write_text(FINDER % f"{source}/shop")


@pytest.mark.parametrize("style", ["path", "finder"])
@pytest.mark.parametrize("where", ["copied", "active", "shared", "outside", "linked"])
def test_a_check_imports_the_code_of_its_own_checkout(repo, tmp_path, monkeypatch, where, style):
    environment = tmp_path / "env" if where == "outside" else repo / ".venv"
    install_editable(repo, environment, style)
    python = ".venv/bin/python" if where in ("copied", "linked") else "python"
    if python == "python":
        monkeypatch.setenv("PATH", f"{environment}/bin{os.pathsep}{os.environ['PATH']}")
    repo.write("gatedeck.yaml", f"project:\n  checks:\n    t: {python} -Bc 'import shop'\n")
    repo.write(".gitignore", ".venv\n").write("src/shop/__init__.py", "").commit()
    work = repo.worktree("fix") if where in ("shared", "linked") else isolated(repo)
    if where == "linked":
        (work / ".venv").symlink_to(environment)
    work.ok("run", "--force")
    assert work.write("src/shop/__init__.py", "assert False").commit()("run").code == 1
    assert repo.write("theirs").commit()("finish", "fix").code == 1
    shutil.rmtree(work / "src")
    assert work("run").code == 1
    repo.ok("run")


def test_the_projects_own_sitecustomize_still_runs(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}/site{os.pathsep}{os.environ.get('PYTHONPATH', '')}")
    Repo(tmp_path).write("site/sitecustomize.py", "MARK = 1")
    repo.write("gatedeck.yaml", "project: {checks: {t: python3 -c 'from sitecustomize import MARK'}}").files("a")
    repo.commit().worktree("fix").ok("run")


@pytest.mark.parametrize("key", ["setup: pip install -e .", "checks: {t: python -m pip install -q -e . && ls}"])
def test_a_shared_environment_is_not_pointed_at_a_worktree(repo, key):
    repo.write("gatedeck.yaml", f"project: {{{key}}}").files("a").commit()
    result = repo("isolate", "fix", "--worktree") if "setup" in key else isolated(repo)("run")
    assert (result.code, "other checkouts use" in result.err) == (1, True)


@pytest.mark.parametrize("how", ["copied", "linked", "above"])
def test_a_node_workspace_is_not_taken_from_another_checkout(repo, how):
    repo.write("gatedeck.yaml", "project: {checks: {t: grep good node_modules/@shop/cart/index.js}}")
    repo.write(".gitignore", "node_modules\ninside\n").write("package.json", "{}").write(
        "cart/index.js", "good"
    ).commit()
    (repo / "node_modules/@shop").mkdir(parents=True)
    (repo / "node_modules/@shop/cart").symlink_to("../../cart")
    if how == "copied":
        work = isolated(repo)
        work.ok("run")
        assert work.write("cart/index.js", "broken")("run").code == 1
        return
    repo.git("worktree", "add", "inside")
    if how == "linked":
        (repo / "inside/node_modules").symlink_to(repo / "node_modules")
    assert "the code of another checkout" in Repo(repo / "inside").write("cart/index.js", "broken")("run").err


def test_the_merged_result_is_set_up_and_a_cold_verify_gets_none_of_the_users_files(repo):
    repo.write("gatedeck.yaml", "project: {checks: {t: cat built .env}, setup: cat a theirs > built}")
    repo.write(".gitignore", "built\n.env\n").write(".worktreeinclude", ".env").files("a", "theirs", ".env").commit()
    work = isolated(repo).write("a", "2").commit()
    repo.write("theirs", "2").commit()
    assert "cat: .env" in work("verify", "--base", "main", "--cold").err
    work.ok("finish")
    assert repo.git("worktree", "list").count("\n") == 1


def test_a_blobless_clone_sees_the_base_or_says_that_it_cannot(repo):
    repo.mission("gates: {unit: 'false'}").files("a").commit().git("config", "uploadpack.allowFilter", "true")
    repo.switch("-c", "work").mission("gates: {unit: 'true'}").commit().switch("main")
    online, offline = (repo.clone(name, "--filter=blob:none", "--branch=work") for name in ("online", "offline"))
    offline.git("remote", "set-url", "origin", repo.root.parent / "gone")
    assert "needs a human" in online("verify", "--base", "origin/main").out
    assert offline("verify", "--base", "origin/main").code == offline("complete").code == 2
