import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from gatedeck.app.cli.registry import COMMANDS, INTERNAL
from repo import GATEDECK, Repo

LOOKING = [["status"], ["check"], ["why", "t"], ["validate"], ["plan"], ["next"], ["history"], ["report"]]


@pytest.fixture
def small(repo):
    repo.mission("gates: {t: touch ran}\nsub_missions: {a: {gates: {u: ls}}, b: {gates: {u: ls}}}")
    return repo.files("f").commit()


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_help_with_examples_and_does_nothing_else(small, name):
    assert (name in small.ok("--help").out.partition("arguments:")[0].split()) == (name not in INTERNAL)
    assert f"Examples:\n  gatedeck {name}" in small.ok(name, "--help").out
    assert not (small / ".mission").exists()


def test_looking_runs_nothing_and_leaves_git_as_it_was(small):
    small.git("config", "core.fsmonitor", "touch ran")
    small.write("f", "edited").write("new")
    before = {path: path.stat().st_mtime_ns for path in (small / ".git").rglob("*")}
    for words in LOOKING:
        assert small(*words).code in (0, 1)
        assert small(*words, "--json").json
    assert {path: path.stat().st_mtime_ns for path in (small / ".git").rglob("*")} == before
    assert small.git("-c", "core.fsmonitor=false", "status", "--porcelain") == " M f\n?? new\n"


def test_without_a_terminal_it_prints_status_and_options_go_anywhere(small):
    def output(*words):
        return small.spawn(*words).communicate()[0]

    assert output() == output("--no-ui") == output("status") != ""
    assert output("--json", "-C", "..", "check", "-C", ".") == output("check", "--json", "--no-ui")


def test_the_json_has_the_documented_keys(small):
    board = small("check", "--json").json
    assert (board["schema"], board["done"], board["problems"]) == (1, False, [])
    assert board["missions"][0].items() >= {"id": "M", "source": "mission.yaml", "state": "ready"}.items()
    assert (
        board["missions"][0]["sub_missions"][0].items()
        >= {"id": "M/a", "state": "ready", "recheck": False, "level": 0, "depends_on": []}.items()
    )
    assert (
        board["gates"][0].items()
        >= {"id": "M/t", "kind": "command", "waiting_on": "command", "next": "gatedeck run M/t"}.items()
    )


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["stauts"], "did you mean 'status'"),
        (["check", "--dry-run"], "unrecognized"),
        (["why", "u"], "ambiguous: M/a/u, M/b/u"),
        (["why", "a/uu"], "did you mean M/a/u"),
        (["status", "-C", "/no/such/folder"], "not a folder"),
        (["evidence", "t", "--value", "nan"], "must be a number"),
    ],
)
def test_bad_usage_exits_2_with_the_cause_on_stderr(small, words, said):
    result = small(*words)
    assert (result.code, result.out) == (2, "")
    assert said in result.err
    assert small(*words, "--json").json["done"] is False


def test_a_gate_and_a_sub_mission_can_share_a_name(repo):
    repo.files("f").mission("gates: {tests: pwd}\nsub_missions: {tests: {gates: {u: ls}}}")
    assert repo("why", "tests", "--json").json["kind"] == "command"
    repo.ok("start", "tests")
    assert len(repo.ok("run", "tests", "--json").json["runs"]) == 2


def test_users_text_stays_text(repo):
    repo.files("f").write(
        "mission.yaml", 'mission: {title: "[/x] \\e[2J\\u202e", goal: "\\e", done_when: ["list[str] \\x9b"]}'
    )
    repo.ok("evidence", "liststr", "--text", "\x1b]0;x\x07")
    shown = "".join(repo(*words).text for words in (["status"], ["why", "liststr"], ["history"], ["plan"], ["next"]))
    assert "[/x] \\x1b[2J\\u202e" in shown
    assert "list[str]" in shown
    assert not set(shown) & set("\x1b\x9b\u202e\x07")


def test_verbose_and_the_log_file_leave_stdout_alone(small, tmp_path):
    out, err = small.spawn("status", "--json", "--verbose", "--log-file", str(tmp_path / "log")).communicate()
    assert json.loads(out)
    assert "git status" in err
    assert "git status" in (tmp_path / "log").read_text()


def test_a_bug_exits_70_with_a_crash_log(small, tmp_path):
    script = "from gatedeck.app.cli.main import main; from gatedeck.domain.git import status; status.Scan = None; raise SystemExit(main())"
    done = subprocess.run(
        [sys.executable, "-c", script, "check"],
        cwd=small.root,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 70
    assert "Traceback" not in done.stderr
    assert "Traceback" in Path(done.stderr.split()[-1]).read_text()


@pytest.mark.parametrize("command", ["status", "check", "next", "history"])
def test_a_warm_command_imports_no_slow_library(small, command):
    small.ok("status")
    err = small.spawn(command, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).communicate()[1]
    imported = {line.rpartition("|")[2].strip() for line in err.splitlines()}
    assert "gatedeck.domain.evaluation" in imported
    assert not imported & {"textual", "rich", "pydantic", "yaml", "networkx", "pathspec", "watchdog", "dataclasses"}


def test_the_first_picture_imports_nothing_that_judges():
    script = "import sys, gatedeck.app.dashboard.startup, gatedeck.app.dashboard.app; print(*sys.modules)"
    imported = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "gatedeck.domain.model.board" in imported
    assert not imported & {f"gatedeck.domain.{name}" for name in ("git", "ledger", "work", "evaluation")}


def test_a_users_own_app_package_does_not_get_in_the_way(small):
    small.write("app/__init__.py", "raise SystemExit(9)").write("domain/__init__.py", "raise SystemExit(9)")
    assert small.spawn("status", env=os.environ | {"PYTHONPATH": "."}).wait() == 0


def test_the_demo_is_a_real_project_in_mixed_states(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    board = Repo(tmp_path).ok("demo", tmp_path / "demo", "--json").json
    assert {gate["state"] for gate in board["gates"]} == {"passed", "failed", "stale", "pending"}
    demo = Repo(board["root"])
    demo.ok("validate", "--strict")
    assert "test_refuses_capitals was changed" in demo.gate("integrity")["reason"]
    demo.git("checkout", "main", "--", "shop/auth.py", "tests/test_auth.py")
    demo.replace("shop/routes.py", ":.1f", ":.2f").ok("complete", "routes")
    assert Repo(tmp_path)("demo", tmp_path / "demo").code == 1


@pytest.mark.parametrize(
    ("line", "offered"),
    [("gatedeck acc", "accept-risk"), ("gatedeck run --fo", "--force"), ("gatedeck why M/un", "M/unit")],
)
def test_the_shell_completes_commands_options_and_ids(repo, line, offered):
    repo.files("f").mission("gates: {unit: ls}")
    script = f"""{repo.ok("completion", "bash").out}
    COMP_LINE='{line}' COMP_POINT={len(line)} COMP_TYPE=9 _python_argcomplete {GATEDECK} 2>/dev/null; echo $COMPREPLY"""
    assert subprocess.check_output(["bash", "-c", script], cwd=repo.root, text=True).split() == [offered]
