"""A pass depends on the files alone: not on a shell's variables, an earlier run's process, or a replaced program."""

import os
import sys

import pytest
from gatedeck.domain.system import process
from repo import Repo, is_alive

TESTS = "def test_total(): pass\ndef test_discount(): assert 0\n"


@pytest.mark.parametrize(
    ("variable", "value", "command"),
    [("PYTEST_ADDOPTS", "-k total", f"{sys.executable} -B -m pytest -p no:cacheprovider"), ("MAKEFLAGS", "-n", "make")],
)
def test_a_variable_of_the_shell_does_not_narrow_a_run(repo, monkeypatch, variable, value, command):
    monkeypatch.setenv(variable, value)
    repo.write("test_a.py", TESTS).write("Makefile", "test: ; false\n").mission(f"gates: {{t: {command}}}").commit()
    assert f"{variable}" in repo("run").err
    assert repo.state("t") == "failed"


@pytest.mark.parametrize(
    "launcher", ["", f'{sys.executable} -c \'import os; os.setsid(); os.execlp(*["sleep"] * 2, "60")\' #']
)
def test_a_process_that_a_gate_leaves_behind_ends_with_it(repo, tmp_path, launcher):
    repo.write("serve.sh", f"exec {launcher} sleep 60\n")
    repo.mission(f"gates: {{t: 'sh serve.sh & echo $! > {tmp_path}/pid; sleep 0.3'}}").commit().ok("run")
    assert not is_alive((tmp_path / "pid").read_text())


def test_a_log_keeps_its_end_and_stays_within_the_limit(repo, monkeypatch):
    monkeypatch.setattr(process, "LARGEST_LOG", 100_000)
    monkeypatch.setattr(process, "_KEPT_OF_A_LARGE_LOG", 1000)
    repo.files("f").mission("gates: {t: 'seq 200000; echo the end; false'}").commit()
    [run] = repo("run", "--json").json["runs"]
    assert os.path.getsize(run["log"]) < 200_000
    assert "the end" in repo("why", "t").out


def test_a_replaced_program_runs_again(repo, tmp_path, monkeypatch):
    linter = Repo(tmp_path).write("bin/linter", "#!/bin/sh\n") / "bin/linter"
    linter.chmod(0o755)
    monkeypatch.setenv("PATH", f"{linter.parent}{os.pathsep}{os.environ['PATH']}")
    repo.files("f").mission("gates: {lint: linter}").commit().ok("run")
    linter.write_text("#!/bin/sh\nexit 1\n")
    assert repo("complete").code == 1


def test_a_gate_in_a_subfolder_covers_the_whole_repository(repo):
    service = Repo(repo / "service").files("a").mission("gates: {t: grep good ../common}")
    repo.write("common", "good").commit()
    service.ok("run")
    repo.write("common", "bad")
    assert service.state("t") == "stale"


def test_a_bare_run_leaves_alone_the_parts_that_nobody_has_begun(repo):
    subs = ", ".join(f"{name}: {{allowed_paths: {name}/, gates: {{u: ls {name}}}}}" for name in "abc")
    repo.files("f").mission(f"sub_missions: {{{subs}}}").commit().ok("start", "a")
    repo.files("b/1")("run")
    assert [repo.state(f"{name}/u") for name in "abc"] == ["failed", "passed", "pending"]


def test_doctor_warns_of_a_missing_program_that_is_given_by_its_path(repo):
    assert ".venv/bin/python" in repo.files("f").mission("gates: {t: .venv/bin/python -m pytest}")("doctor").out
