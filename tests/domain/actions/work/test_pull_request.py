"""`finish --pr`, with a local remote and a stand-in for `gh`."""

import json
import os
import shutil
import sys

import pytest
from repo import Repo
from stand_in import queue

URL = "https://forge.example/pull/1"
GH = f"""#!{sys.executable}
import json, pathlib, sys
words, folder = sys.argv[1:], pathlib.Path(sys.argv[0]).parent
stored = folder / "pr.json"
if words[0] == "auth":
    sys.exit((folder / "logged-out").exists())
if words[1] == "view":
    sys.exit(print(stored.read_text()) if stored.exists() else "no pull requests found")
stored.write_text(json.dumps(dict(url="{URL}", state="OPEN", body=sys.stdin.read(), words=words)))
print("{URL}")
"""


@pytest.fixture
def gh(tmp_path, monkeypatch):
    folder = Repo(tmp_path / "bin").write("gh", GH).root
    (folder / "gh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return folder


@pytest.fixture
def part(repo, tmp_path):
    repo.mission("sub_missions: {a: {title: Add a, allowed_paths: [a.py], gates: {unit: grep -q good a.py}}}").commit()
    repo.git("clone", "-q", "--bare", repo.root, tmp_path / "remote")
    repo.git("remote", "add", "origin", tmp_path / "remote")
    repo.ok("isolate", "a", "--worktree")
    part = Repo(f"{repo.root}-m-a")
    part.ok("start", "a")
    return part.write("a.py", "good\n").commit()


def test_it_pushes_opens_and_then_updates_a_pull_request(repo, part, gh, tmp_path):
    remote, before = Repo(tmp_path / "remote"), repo.git("rev-parse", "main")
    assert repo.ok("finish", "a", "--pr", "--json").json["pull_request"] == URL
    opened = json.loads((gh / "pr.json").read_text())
    assert opened["words"][:4] == ["pr", "create", "--base=main", "--title=Add a"]
    assert "M/a/unit" in opened["body"]
    assert remote.git("show", "m-a:a.py") == "good\n"
    assert repo.git("rev-parse", "main") == before
    record = part.records("completion")[0]
    assert part.git("check-attr", "linguist-generated", record).endswith("true\n")
    assert part.git("status", "--porcelain") == ""
    assert queue(repo) == []

    (gh / "pr.json").write_text(json.dumps(opened | {"body": f"Closes #4\n{opened['body']}"}))
    part.write("a.py", "good, and better\n").commit().git("commit", "-q", "--amend", "-m", "Better")
    assert f"Updated {URL}" in part.ok("finish", "a", "--pr").out
    body = json.loads((gh / "pr.json").read_text())["body"]
    assert body.startswith("Closes #4")
    assert body.count("gatedeck:begin") == 1


def test_work_that_fails_is_not_pushed(repo, part, gh, tmp_path):
    part.write("a.py", "bad\n").commit()
    assert repo("finish", "a", "--pr").code == 1
    assert "m-a" not in Repo(tmp_path / "remote").git("branch")
    assert not (gh / "pr.json").exists()


def test_it_does_not_overwrite_a_commit_that_somebody_else_has_pushed(repo, part, gh, tmp_path):
    repo.ok("finish", "a", "--pr")
    theirs = Repo(tmp_path / "remote").clone("theirs", "-b", "m-a").write("a.py", "good, theirs\n").commit()
    theirs.git("push", "-q")
    part.write("a.py", "good, mine\n").commit().git("fetch", "-q")
    assert "is not pushed" in repo("finish", "a", "--pr").err
    assert Repo(tmp_path / "remote").git("show", "m-a:a.py") == "good, theirs\n"


def test_it_says_when_gh_is_logged_out_or_missing(repo, part, gh, monkeypatch):
    (gh / "logged-out").touch()
    assert "gh auth login" in repo("finish", "a", "--pr").err
    (gh / "gh").unlink()
    (gh / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(gh))
    assert "not on the PATH" in repo("finish", "a", "--pr").err


def test_autopilot_opens_a_pull_request_and_does_not_call_that_merged(repo, gh, scripted, tmp_path):
    repo.write("gatedeck.yaml", scripted.project("  merge: pull-request\n"))
    repo.mission("sub_missions: {a: {allowed_paths: [a.txt], gates: {unit: grep -q good a.txt}}}").commit()
    repo.git("clone", "-q", "--bare", repo.root, tmp_path / "remote")
    repo.git("remote", "add", "origin", tmp_path / "remote")
    scripted.script("m-a", "echo good > a.txt")
    said, _ = repo.spawn("autopilot", "--merge", "--no-ui").communicate(timeout=120)
    assert URL in said
    assert "main has not moved" in said
    assert Repo(tmp_path / "remote").git("show", "m:a.txt") == "good\n"
