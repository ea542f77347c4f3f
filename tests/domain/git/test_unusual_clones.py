"""Partial and shallow clones, stopped merges and unusual settings cause no crash and no false pass."""

import json
import subprocess

import pytest
from stand_in import payload

LOOKS = (("status",), ("why", "scope"), ("why", "plan"), ("report",), ("history",), ("validate",), ("context",))
SETTINGS = {
    "color.ui": "always",
    "core.abbrev": "5",
    "diff.ignoreSubmodules": "all",
    "diff.noprefix": "true",
    "diff.relative": "true",
    "diff.renames": "copies",
    "format.pretty": "oneline",
    "grep.patternType": "perl",
    "log.decorate": "full",
    "log.follow": "true",
    "log.showRoot": "false",
    "status.branch": "true",
    "status.showStash": "true",
    "status.showUntrackedFiles": "no",
    "submodule.recurse": "true",
}


@pytest.fixture
def weakened(repo):
    """The branch `work` edits a forbidden file, and removes the rule against that."""
    repo.mission("forbidden_paths: [secret]\ngates: {t: test -f a}").files("a", "secret").commit()
    repo.switch("-c", "work").mission("gates: {t: test -f a}").write("secret", "new").write("a", "work").commit()
    repo.switch("main").write("a", "main").commit()
    return repo.switch("work")


def look_everywhere(repo):
    """`Repo` fails the test at any traceback."""
    for event in ("start", "prompt", "stop"):
        repo("hook", event, "--agent", "claude", stdin=json.dumps(payload("claude", "one", str(repo.root), event)))
    for words in (*LOOKS, ("hook", "commit"), ("check", "--staged"), ("run",)):
        repo(*words)


@pytest.mark.parametrize("has_remote", [True, False])
@pytest.mark.parametrize("option", ["--filter=blob:none", "--filter=tree:0", "--depth=1"])
def test_a_clone_that_lacks_the_base_is_not_done(weakened, option, has_remote, monkeypatch):
    monkeypatch.setenv("GIT_NO_LAZY_FETCH", "0")
    weakened.git("config", "uploadpack.allowFilter", "true")
    clone = weakened.clone("clone", option, "--no-single-branch")
    if not has_remote:
        weakened.root.rename(weakened.root.with_name("gone"))
    look_everywhere(clone)
    assert clone("check").code != 0


@pytest.mark.parametrize("words", ["merge main", "rebase main", "cherry-pick main"])
def test_a_stopped_operation_is_not_done(weakened, words):
    assert subprocess.run(["git", *words.split()], cwd=weakened.root, capture_output=True).returncode == 1
    look_everywhere(weakened)
    assert "git has unresolved conflicts in a" in weakened("check").text
    weakened.write("a", "resolved").git("add", "a")
    weakened("run")
    assert weakened("check").code != 0


def test_a_bisect_is_judged_like_any_detached_head(weakened):
    weakened.commit().commit().git("bisect", "start", "work", "main~")
    look_everywhere(weakened)
    assert weakened("check").code != 0


def test_gits_settings_change_no_answer(weakened):
    plain, unusual = weakened.clone("plain"), weakened.clone("unusual")
    for name, value in SETTINGS.items():
        unusual.git("config", name, value)
    for words in LOOKS:
        assert unusual.write("new")(*words).text.replace("unusual", "plain") == plain.write("new")(*words).text
