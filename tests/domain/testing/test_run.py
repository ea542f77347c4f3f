"""Each runner's results, from the real program."""

import os
import shutil
import sys
from threading import Event

import pytest
from gatedeck.domain.testing.failures import failure_digest_of
from gatedeck.domain.testing.run import execute_with_results
from repo import Repo


class Project(Repo):
    def run(self, command):
        log = self.root.parent / "log"
        log.write_text("")
        path = f"{os.path.dirname(sys.executable)}{os.pathsep}{os.environ['PATH']}"
        ended, self.results = execute_with_results({"run": command}, str(self.root), str(log), Event(), {"PATH": path})
        self.code, self.log = ended.code, log.read_text()
        if self.results is None:
            return None
        return {result.id: result.outcome for result in self.results}

    def result(self, test_id):
        return next(result for result in self.results if result.id == test_id)


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return Project(tmp_path / "project")


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


PYTHON_TESTS = """
import unittest
class T(unittest.TestCase):
    def test_good(self): pass
    def test_bad(self): self.assertEqual(1, 2)
    @unittest.expectedFailure
    def test_expected(self): self.fail()
"""


@pytest.mark.parametrize(
    "command",
    [
        "pytest",
        "pytest -n 2",
        "pytest -p no:junitxml",
        "pytest --junitxml=report.xml",
        "pytest -k good && pytest -k 'not good'",
        "PYTHONPATH=src pytest",
        "PYTHONPATH=src python -m pytest",
        "python -m unittest",
    ],
)
def test_python(project, command):
    assert project.write("test_a.py", PYTHON_TESTS).run(command) == {
        "test_a.py::T::test_good": "passed",
        "test_a.py::T::test_bad": "failed",
        "test_a.py::T::test_expected": "skipped",
    }
    bad = project.result("test_a.py::T::test_bad")
    assert (project.code, bad.name, bad.path) == (1, "test_bad", "test_a.py")
    assert bad.message.startswith("AssertionError: 1 != 2")


@pytest.mark.parametrize("command", ["pytest", "python -m unittest"])
def test_a_file_that_cannot_load_is_one_failure_without_a_name(project, command):
    project.write("test_a.py", "import missing").run(command)
    assert [result[:4] for result in project.results] == [("test_a.py", "", "test_a.py", "failed")]


def test_a_runner_that_a_test_starts_is_left_out(project):
    project.write("inner.py", "def test_inner(): assert 0")
    project.write(
        "test_a.py", "import os, pytest\ndef test_a():\n os.system('pytest inner.py')\n pytest.main(['inner.py'])"
    )
    assert project.run("pytest") == {"test_a.py::test_a": "passed"}


def test_a_python_that_ignores_the_variable_runs_as_ever(project):
    assert project.write("test_a.py", "def test_a(): pass").run("python -I -m pytest") is None
    assert project.code == 0


def test_extending_an_unset_pythonpath_still_adds_the_current_folder(project, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    project.write("own.py", "").write("tests/test_a.py", "import own\ndef test_a(): pass")
    assert project.run("PYTHONPATH=src:$PYTHONPATH pytest") == {"tests/test_a.py::test_a": "passed"}


def test_a_pass_on_a_second_try_is_marked(project):
    project.write("test_a.py", "import os\ndef test_a(): assert os.path.exists('ready')")
    assert project.run("pytest || { touch ready; pytest; }") == {"test_a.py::test_a": "passed"}
    assert project.results[0].retried


def test_the_same_failures_have_the_same_digest_in_any_folder(tmp_path):
    digests = []
    for folder, value in (("a", "__file__"), ("b", "__file__"), ("c", "1")):
        project = Project(tmp_path / folder)
        project.write("test_a.py", f"import pytest\n@pytest.mark.parametrize('x', [{value}])\ndef test_a(x): assert 0")
        project.run("pytest")
        digests.append(failure_digest_of(project.results, str(tmp_path / "log"), str(project.root)))
    assert digests[0] == digests[1] != digests[2]


JS_TESTS = (
    "describe('s', () => { it('good', () => {}); it('bad', () => { throw Error('oh') }); it.skip('off', () => {}) })"
)


@pytest.mark.parametrize(
    ("command", "first_line"),
    [
        pytest.param("node --test", "const {describe, it} = require('node:test')", marks=needs("node")),
        pytest.param("jest", "", marks=needs("jest")),
        pytest.param("vitest run --globals", "", marks=needs("vitest")),
    ],
)
def test_javascript(project, command, first_line):
    project.write("package.json", "{}").write("a.test.js", f"{first_line}\n{JS_TESTS}").write("b.test.js", "missing()")
    assert project.run(command) == {
        "a.test.js::s > good": "passed",
        "a.test.js::s > bad": "failed",
        "a.test.js::s > off": "skipped",
        "b.test.js": "failed",
    }
    assert "oh" in project.result("a.test.js::s > bad").message
    assert (project.code, project.result("b.test.js").name) == (1, "")


@needs("node")
def test_node_finds_no_test_but_may_run_a_plain_script(project):
    assert project.run("node --test") == {}
    assert project.write("a.test.js", "require('assert').ok(1)").run("node --test") is None


@needs("go")
def test_go(project):
    project.write("go.mod", "module m\n").write("empty/e.go", "package e").write(
        "broken/b_test.go", "package b\nvar _ = x"
    )
    project.write(
        "a/a_test.go",
        'package a\nimport "testing"\nfunc TestGood(t *testing.T) { t.Log("noise") }\nfunc TestBad(t *testing.T) { t.Error("oh") }',
    )
    assert project.run("go test ./...") == {"m/a.TestGood": "passed", "m/a.TestBad": "failed", "m/broken": "failed"}
    assert project.result("m/a.TestBad")[1:5] == ("TestBad", "a/a_test.go", "failed", "a_test.go:4: oh")
    assert project.code == 1
    assert "--- FAIL: TestBad" in project.log
    assert "noise" not in project.log
    for _ in ("run", "cached"):
        assert project.run("go test -run Good ./a ./empty") == {"m/a.TestGood": "passed"}
    assert project.run("go test ./empty") == {}
    assert project.run("go test -run '^$' ./a") is None
    assert (project.run("go vet ./broken"), project.code) == (None, 1)


@pytest.fixture
def crate(project):
    project.write("Cargo.toml", '[package]\nname = "c"\nversion = "0.1.0"\nedition = "2021"\n')
    return project.write("src/lib.rs", "mod m;").write(
        "src/m.rs", '#[test] fn good() {}\n#[test] fn bad() { panic!("oh") }'
    )


@needs("cargo")
def test_cargo(crate):
    assert crate.run("cargo test") == {"c src/lib.rs::m::good": "passed", "c src/lib.rs::m::bad": "failed"}
    bad = crate.result("c src/lib.rs::m::bad")
    assert (bad.name, bad.path) == ("bad", "src/m.rs")
    assert "oh" in bad.message
    assert crate.run("cargo test good") == {"c src/lib.rs::m::good": "passed"}
    assert crate.run("cargo test nothing") == {}
    for command in ("cargo test --no-run", "cargo test --doc", "cargo test -q good"):
        assert (crate.run(command), crate.code) == (None, 0)
    assert crate.write("src/m.rs", "#[test] fn a() { x() }").run("cargo test") == {"src/m.rs": "failed"}


@needs("cargo-nextest")
def test_nextest(crate):
    assert crate.run("cargo nextest run --no-fail-fast") == {"c m::good": "passed", "c m::bad": "failed"}
    assert "oh" in crate.result("c m::bad").message


JUNIT = """<testsuite name="S">
<testcase classname="A" name="good(int)[1]"><flakyFailure/></testcase>
<testcase classname="A" name="bad"><failure message="oh"/></testcase>
<testcase classname="A" name="off"><skipped/></testcase>
</testsuite>"""


def test_only_junit_xml_that_the_run_wrote_is_read(project):
    project.write("sample", JUNIT)
    assert project.run("mkdir out; cp sample out/r.xml") == {
        "A::good(int)[1]": "passed",
        "A::bad": "failed",
        "A::off": "skipped",
    }
    assert (project.results[0].name, project.results[0].retried, project.results[1].message) == ("good", True, "oh")
    os.utime(project / "out/r.xml", (0, 0))
    assert project.run("true") is None


@pytest.mark.parametrize("text", ["<testsuite/>", "<testsuite><testcase", "<other/>"])
def test_xml_without_cases_says_nothing(project, text):
    assert project.write("sample", text).run("cp sample r.xml") is None


def test_a_report_that_another_gate_may_have_written_is_left_out(project):
    project.write("sample", JUNIT).write(".mission/local/state/test-reports/other/file")
    assert project.run("cp sample r.$(echo xml)") is None
    assert project.run("cp sample r.$(echo xml); echo ALL DONE") is None
    assert project.run("cp sample r.xml")


@needs("node")
def test_the_preloaded_files_stay_out_of_nodes_coverage(project):
    project.write("a.test.js", "require('node:test').test('a', () => {})")
    assert project.run("node --test --experimental-test-coverage") == {"a.test.js::a": "passed"}
    assert ".cjs" not in project.log
