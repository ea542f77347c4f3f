"""What the commands, the report and the stop hook say of each test."""

import json
import sys

import pytest
from stand_in import StandIn

PYTEST = f"{sys.executable} -B -m pytest -p no:cacheprovider"
FAILING = "def test_good(): pass\ndef test_bad(): assert 0, 'a ' + 'secret \\x1b]0;title\\x07 *word*'\n"


def project(repo, tests, command=PYTEST):
    return repo.write("test_a.py", tests).mission(f"gates: {{g: {{run: {json.dumps(command)}}}}}").commit()


def test_the_reason_counts_the_tests(repo):
    project(repo, "def test_a(): pass\ndef test_b(): pass\n").ok("run")
    assert repo.gate("g")["reason"].startswith("2 tests pass in ")


def test_failing_tests_are_named_with_their_messages(repo):
    ran = project(repo, FAILING)("run")
    assert repo.gate("g")["reason"] == "1 of 2 tests fails"
    for text in (ran.err, repo("why", "g").out, repo("report").out):
        assert "a.py::test" in text
        assert "a secret" in text
        assert "\x1b" not in text
        assert "short test summary" not in text
    assert "\\*word\\*" in repo("report").out


def test_another_clone_gets_the_names_but_no_message(repo):
    project(repo, FAILING)("run")
    clone = repo.commit().clone()
    assert "test_a.py::test_bad" in clone("why", "g").out
    assert "secret" not in clone("why", "g").out + clone("report").out
    assert "secret" not in repo.git("log", "-p", "-1")


def test_the_log_is_shown_if_no_test_explains_the_failure(repo):
    ran = project(repo, "def test_a(): pass\n", f"{PYTEST} && echo coverage too low && exit 3")("run")
    assert "coverage too low" in ran.err
    assert repo.gate("g")["reason"].endswith("though 1 test passes")


@pytest.mark.parametrize(
    ("tests", "command"),
    [
        ("import pytest\n@pytest.mark.skip\ndef test_a(): pass\n", PYTEST),
        ("", f"{PYTEST} || true"),
        ("import os\ndef test_a(): os._exit(0)\n", PYTEST),
        ("", f"{sys.executable} -B -m unittest || true"),
    ],
)
def test_a_run_of_no_test_is_no_pass(repo, tests, command):
    assert project(repo, tests, command)("run").code == 1
    assert repo.gate("g")["reason"].startswith("no test ran")


@pytest.mark.parametrize("command", [f"{PYTEST} --collect-only", f"{PYTEST} --version", "true"])
def test_a_command_that_is_not_meant_to_run_tests_passes(repo, command):
    project(repo, FAILING, command).ok("run")
    assert repo.gate("g")["reason"].startswith("exit 0")


def test_a_flaky_test_is_named(repo, tmp_path):
    tests = f"import os\ndef test_steady(): pass\ndef test_moody(): assert os.path.exists('{tmp_path}/ready')\n"
    project(repo, tests)("run")
    (tmp_path / "ready").touch()
    for _ in range(2):
        repo.ok("run", "g", "--force")
        assert "flaky: test_a.py::test_moody both passed and failed" in repo.gate("g")["reason"]
    assert "moody" in repo("report").out


def test_the_stop_hook_names_the_failing_tests(repo):
    repo.write("gatedeck.yaml", f"project: {{checks: {{t: {json.dumps(PYTEST)}}}}}")
    repo.write("test_a.py", "def test_good(): pass\n").commit()
    agent = StandIn(repo)
    repo.write("test_a.py", FAILING)("run")
    assert "\n  test_a.py::test_bad: AssertionError: a secret" in agent.stop()
