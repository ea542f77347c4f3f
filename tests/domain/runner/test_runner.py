import json
import os
import signal
import subprocess
from xml.etree import ElementTree

import pytest
from gatedeck.domain.system.run_locks import take_turn
from gatedeck.domain.system.storage import Storage
from repo import is_alive, wait_until


@pytest.fixture
def out(tmp_path, monkeypatch):
    """A folder outside the repository, which commands know as $OUT."""
    monkeypatch.setenv("OUT", str(tmp_path))
    return tmp_path


def results(repo, *words):
    return {run["id"].removeprefix("M/"): run["result"] for run in repo("run", "--json", *words).json["runs"]}


def gate(repo, command, more=""):
    return repo.files("a.py").mission(f"gates:\n  g:\n    run: |\n      {command}\n    {more}").commit()


def test_only_unmet_gates_run_unless_forced(repo):
    repo.files("a/1", "b/1").mission("gates: {a: {run: ls a, paths: a/}, b: {run: ls b, paths: b/}}")
    assert results(repo) == {"a": "passed", "b": "passed"}
    assert results(repo) == {}
    assert results(repo.write("b/2")) == {"b": "passed"}
    assert results(repo, "a", "--force") == {"a": "passed"}


@pytest.mark.parametrize(
    "command", ["false | cat", "false; true", "echo building && false", "./missing.sh", "kill -9 $$"]
)
def test_a_failure_anywhere_fails_it(repo, command):
    assert (gate(repo, command)("run").code, repo.state("g")) == (1, "failed")


def test_output_of_any_size_and_bytes_is_kept_and_shown_as_text(repo):
    result = gate(repo, r"head -c 3000000 /dev/zero; printf '\n\377\033]0;title\007 the end\n'; exit 3")("run")
    assert "the end" in result.err
    assert "\x1b" not in result.text
    assert "exit 3" in result.out
    [log] = (repo / ".mission/local/state/logs").iterdir()
    assert log.stat().st_size > 3_000_000


def test_a_run_that_changes_its_scope_proves_nothing(repo):
    result = gate(repo, "echo more >> a.py")("run")
    assert (result.code, repo.state("g"), repo.records()) == (1, "pending", [])
    assert "a.py changed during the run" in result.err


def test_an_edit_that_is_taken_back_during_the_run_gains_no_pass(repo, out):
    gate(
        repo,
        "touch $OUT/began; until [ -e $OUT/edited ]; do sleep .02; done; r=0; grep good a.py || r=1; touch $OUT/read; "
        "until [ -e $OUT/restored ]; do sleep .02; done; exit $r",
    )
    original, runner = (repo / "a.py").read_text(), repo.spawn("run")
    wait_until((out / "began").exists)
    repo.write("a.py", "good")
    (out / "edited").touch()
    wait_until((out / "read").exists)
    repo.write("a.py", original)
    (out / "restored").touch()
    assert (runner.wait(), repo.state("g")) == (1, "failed")


def test_a_command_that_rewrites_a_file_unchanged_passes(repo, out):
    gate(repo, "echo >> $OUT/count; sleep .02; cp a.py $OUT/copy; cp $OUT/copy a.py").ok("run")
    repo.write("b.py").ok("run")
    assert (out / "count").read_text() == "\n" * 3


def test_identical_commands_run_once(repo, out):
    repo.files("a/1").mission("gates: {a: {run: echo >> $OUT/count}, b: {run: echo >> $OUT/count, paths: a/}}")
    assert results(repo) == {"a": "passed", "b": "passed"}
    assert (out / "count").read_text() == "\n"


def test_gates_run_side_by_side(repo, out):
    meet = "touch $OUT/{}; until [ -e $OUT/{} ]; do sleep .02; done"
    repo.files("a").mission(
        f'gates: {{a: {{run: "{meet.format(1, 2)}", timeout: 20}}, b: {{run: "{meet.format(2, 1)}"}}}}'
    )
    repo.ok("run", "-j", "2")


def test_alone_shares_the_machine_with_nothing(repo, out):
    step = "echo {0} >> $OUT/log; sleep .1; echo {0} >> $OUT/log"
    lines = [f'  {name}: {{run: "{step.format(name)}", alone: {name == "b"}}}' for name in "abc"]
    repo.files("f").mission("\n".join(["gates:", *lines])).ok("run", "-j", "3")
    assert (out / "log").read_text().split() == list("aabbcc")


def test_needs_orders_pulls_in_and_holds_back(repo, out):
    repo.files("f").mission("""
        gates:
          test: {run: test -e $OUT/built, needs: build}
          build: {run: sleep .1; touch $OUT/built}
          lint: {run: "false"}
          ship: {run: "true", needs: [lint, build]}
    """)
    assert results(repo, "test") == {"build": "passed", "test": "passed"}
    assert results(repo) == {"lint": "failed", "ship": "not-run"}
    assert "cycle" in repo.replace("mission.yaml", '"false"', '"false", needs: ship').problems("error")[0]


SLOW = "sleep 60 & echo $! > $OUT/child.tmp; mv $OUT/child.tmp $OUT/child; wait"


def test_a_timeout_ends_the_whole_group_and_fails(repo, out):
    assert gate(repo, SLOW, "timeout: 0.5")("run").code == 1
    assert "timed out" in repo.gate("g")["reason"]
    wait_until(lambda: not is_alive((out / "child").read_text()))


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_an_ended_runner_records_nothing_and_leaves_nothing_running(repo, out, sent):
    runner = gate(repo, SLOW).spawn("run", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_until((out / "child").exists)
    assert (repo.state("g"), repo("check").code) == ("running", 1)
    runner.send_signal(sent)
    assert runner.wait() != 0
    assert (repo.state("g"), repo.records()) == ("pending", [])
    wait_until(lambda: not is_alive((out / "child").read_text()), 10)


def test_a_second_process_waits_for_the_result_and_nothing_else_is_locked(repo, out):
    gate(repo, "echo >> $OUT/count; until [ -e $OUT/go ]; do sleep .02; done")
    first = repo.spawn("run")
    wait_until((out / "count").exists)
    second = repo.spawn("run")
    assert "another process is running it" in second.stderr.readline()
    repo.ok("start")
    (out / "go").touch()
    assert (first.wait(), second.wait(), (out / "count").read_text()) == (0, 0, "\n")


def test_shards_split_the_gates_run_them_regardless_and_merge(repo, out):
    gates = "".join(f"  g{n}: echo {n % 5} >> $OUT/count\n" for n in range(7))
    repo.files("f").mission(f"gates:\n{gates}  look: {{judge: agent}}").commit()
    clones = [repo.clone(f"job{index}") for index in (1, 2)]
    shares = [set(results(clone, "--shard", f"{index}/2")) for index, clone in enumerate(clones, 1)]
    assert (sum(map(len, shares)), len(shares[0] | shares[1])) == (7, 7)
    assert sorted((out / "count").read_text().split()) == list("01234")
    for clone in clones:
        repo.git("pull", "-q", "--no-rebase", "--no-edit", clone.commit().root)
    assert [gate for gate, status in repo.gates().items() if status["state"] != "passed"] == ["M/look"]
    assert set(results(repo, "--shard", "1/2")) == shares[0]
    assert [repo("run", "--shard", shard).code for shard in ("1/2", "9/9", "0/2")] == [0, 0, 2]


def test_junit_and_annotations(repo, out, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    repo.files("f").mission(r"""
        gates:
          good: ls
          bad: printf '<&\001\n'; false
          empty: {run: ls, paths: ["50%,/**"]}
    """)
    shown = repo("run", "--junit", out / "gates.xml").out
    suite = ElementTree.parse(out / "gates.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert suite.find("testcase[@name='M/bad']/failure").text.splitlines()[-1] == "<&\\x01"
    assert "::error file=mission.yaml,line=7,title=M/bad%3A failed::exit 1" in shown
    assert "matches 50%25,/**" in shown
    assert repo("check", "--json", "--junit", out / "gates.xml").json["done"] is False


def test_watch_runs_each_gate_once_for_each_content(repo, out):
    def runs():
        return sorted((out / "log").read_text().split()) if (out / "log").exists() else []

    repo.files("a/1", "b/1", "c/1").mission("""
        gates:
          a: {run: echo a >> $OUT/log, paths: a/}
          b: {run: echo b >> $OUT/log; false, paths: b/}
          c: {run: echo c | tee -a c/1 >> $OUT/log, paths: c/}
    """).commit()
    watcher = repo.spawn("run", "--watch")
    try:
        wait_until(lambda: runs() == list("abcc"))
        repo.write("a/1", "2")
        wait_until(lambda: runs() == list("aabcc") and repo.state("a") == "passed")
        repo.write("b/new/2")
        wait_until(lambda: runs() == list("aabbcc"))
    finally:
        watcher.terminate()
    assert watcher.wait() == 0


def test_a_process_that_only_takes_anothers_result_never_shows_the_gate_as_running(repo):
    gate(repo, "true").ok("run")
    with take_turn(Storage(str(repo.root)), repo.gate("g")["id"]):
        assert repo("check").code == 0


def test_a_check_that_passes_only_since_it_was_rewritten_says_so_until_that_has_landed(repo):
    def manifest(command):
        return repo.write("MUSTS.yml", f"checks: {{t: {{uses: command, with: {{run: {command}}}}}}}")

    assert manifest("grep good f").write("f", "bad").commit()("run").code == 1
    manifest("ls").approve("MUSTS").ok("run")
    manifest("ls -a").write("f", "worse").switch("-c", "other").approve("MUSTS").ok("run")
    assert all("redefined after" in repo(command).out for command in ("check", "status", "report", "history"))
    assert repo.gate("t")["redefined"]
    assert "`grep good f` failed" in repo.gate("t")["reason"]
    repo.switch("main").commit().ok("complete")
    repo.write("f", "later").ok("run")
    assert not repo.gate("t")["redefined"]


def test_what_a_gate_needs_is_built_again_from_todays_content(repo):
    gates = "gates:\n  build: {run: cp src out, paths: [src]}\n  t: {run: cmp out want, needs: [build]}"
    repo.mission(gates).write(".gitignore", "out").write("src", "1").write("want", "1").commit().ok("run")
    assert results(repo.commit().clone().write("README")) == {"build": "passed", "t": "passed"}
    assert results(repo.write("README")) == {"t": "passed"}
    repo.write("src", "2").write("want", "2").ok("run")
    assert results(repo.write("src", "1")) == {"build": "passed", "t": "failed"}


@pytest.mark.parametrize(
    ("script", "severity"),
    [
        ("# TODO", "error"),
        ("! grep a f\n! grep b f", "error"),
        ("make a && make b\nmake c", "warning"),
        ("make c\n! grep a f\n# That is all.", None),
        ("! grep a f || exit 1\nmake c", None),
        ("if true; then\n  ! grep a f\nfi", None),
        ("[ -f a ] && rm a\n(cd a && make)\ngrep x f && exit 1\nmake c", None),
        ("awk '\n  ! /^#/ { n++ }\n  END { exit n }\n' f", None),
        ("! grep a f\nexit", None),
        ("if true &&\n  ! grep a f\nthen echo; fi", None),
        ("if true; then\n  ! grep a f\nfi\necho", "error"),
        ("for f in *; do\n  ! grep a $f\ndone", "error"),
        ("cat <<<x # It's fine.\n! grep \\\n  a f\necho 'ok'", "error"),
        ("cat <<E\n! a\nE", None),
    ],
)
def test_a_line_whose_failure_bash_passes_over_is_named(repo, script, severity):
    repo.write("MUSTS.yml", json.dumps({"checks": {"t": {"uses": "command", "with": {"run": script}}}})).files("f")
    assert [problem["severity"] for problem in repo("status", "--json").json["problems"]] == [severity] * bool(severity)


@pytest.mark.parametrize("path", ["f", "untracked"])
def test_a_staged_check_names_what_a_run_would_see_besides(repo, path):
    gate(repo, "true").write("f", "staged").git("add", "--all")
    repo.write(path, "other").ok("run")
    assert f"stage or set aside {path} first" in repo("check", "--staged").out


def test_needs_are_followed_through_a_gate_that_is_met(repo):
    repo.mission("""
        gates:
          gen: {run: cp src out, paths: [src]}
          mid: {run: ls out, paths: [other], needs: [gen]}
          t: {run: grep good out, needs: [mid]}
    """).write(".gitignore", "out").write("src", "good").files("other").ok("run")
    assert results(repo.write("src", "bad"), "t") == {"gen": "passed", "mid": "passed", "t": "failed"}


def test_a_report_is_written_into_a_pipe_and_does_not_replace_it(repo, out):
    os.mkfifo(out / "pipe")
    with subprocess.Popen(["cat", out / "pipe"], stdout=subprocess.PIPE) as reader:
        repo.files("f").mission("gates: {t: ls}").ok("run", "--junit", out / "pipe")
        assert b"<testsuite" in reader.stdout.read()
    assert (out / "pipe").is_fifo()
