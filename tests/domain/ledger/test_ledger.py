import os
import shutil

import pytest
from gatedeck.domain import recorder
from gatedeck.domain.ledger import index
from repo import wait_until


@pytest.fixture
def moody(repo, tmp_path, monkeypatch):
    """A gate whose result depends on something outside the repository."""
    monkeypatch.setenv("EXIT_WITH", "0")
    return repo.mission('gates: {unit: {run: "exit $EXIT_WITH"}, look: {judge: agent}}').files("a.py").commit()


def fail(repo, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("EXIT_WITH", "1")
        assert repo("run", "unit", "--force").code == 1


def test_a_later_result_supersedes_and_the_gate_is_flaky(moody, monkeypatch):
    moody.ok("run", "unit")
    fail(moody, monkeypatch)
    assert moody.state("unit") == "failed"
    moody.ok("run", "unit")
    assert (moody("check", "unit").code, moody("check", "unit", "--strict").code) == (0, 1)
    assert moody.commit().clone().gate("unit")["flaky"]


def test_a_slow_clock_does_not_hide_a_failure(moody, monkeypatch):
    class Early(recorder.datetime):
        @classmethod
        def now(cls, zone):
            return cls(2001, 1, 1, tzinfo=zone)

    moody.ok("run", "unit")
    clone = moody.commit().clone()
    monkeypatch.setattr(recorder, "datetime", Early)
    fail(clone, monkeypatch)
    moody.git("pull", "-q", clone.commit().root)
    assert moody.state("unit") == "failed"


def test_a_failure_that_no_pass_has_seen_wins(moody, monkeypatch):
    clone = moody.clone()
    fail(clone, monkeypatch)
    moody.ok("run", "unit")
    moody.commit().git("pull", "-q", "--no-rebase", "--no-edit", clone.commit().root)
    assert moody.state("unit") == "failed"
    moody.ok("run", "unit")
    assert moody.commit().clone("third").state("unit") == "passed"


def test_git_clean_brings_back_no_pass(moody, monkeypatch):
    moody.ok("run", "unit")
    moody.ok("evidence", "look", "--text", "Fine")
    moody.approve().commit()
    fail(moody, monkeypatch)
    moody.ok("evidence", "look", "--text", "Not fine", "--fail")
    moody.ok("reject", "M", "--reason", "No", "--confirm")
    moody.git("clean", "-qfd")
    assert [moody.state(name) for name in ("unit", "look", "plan")] == ["failed"] * 3


def test_many_runs_on_a_branch_add_one_file(moody):
    moody.ok("run", "unit")
    moody.commit().switch("-c", "work")
    for step in range(12):
        moody.write("a.py", str(step)).ok("run", "unit")
        if step % 3 == 0:
            moody.commit()
    diff = moody.commit().git("diff", "--name-status", "main", "--", ".mission").split("\n")[:-1]
    assert [line[0] for line in diff] == ["A"]
    assert len(moody("history", "--json").json["events"]) == 13


def test_a_failure_stays_while_the_pass_that_it_overrules_does(moody, monkeypatch):
    moody.ok("run", "unit")
    fail(moody.commit().switch("-c", "work"), monkeypatch)
    moody.write("b.py").ok("run", "unit")
    (moody / "b.py").unlink()
    assert moody.commit().clone().state("unit") == "failed"


@pytest.mark.parametrize("branch", ["main", "shared"])
def test_two_clones_that_run_approve_and_decide_merge_cleanly(moody, branch):
    moody.switch("-C", branch).ok("run", "unit")
    clone = moody.commit().clone()
    for name, side in (("one", moody), ("two", clone)):
        side.write(name).ok("run", "unit")
        side.approve().ok("decide", f"Decision {name}")
        side.commit()
    moody.git("pull", "-q", "--no-rebase", "--no-edit", clone.root)
    assert moody.problems("error") == []
    assert (moody.state("unit"), moody.state("plan")) == ("stale", "passed")
    assert any("MDR-001 too" in warning for warning in moody.problems("warning"))


DAMAGE = {
    "not complete JSON": lambda text: text[:40],
    "was edited": lambda text: text.replace('"passed": false', '"passed": true'),
    "conflict markers": lambda text: f"<<<<<<< HEAD\n{text}=======\n{text}>>>>>>> other\n",
    "newer gatedeck": lambda text: text.replace('"format": 1', '"format": 2'),
    "not a record": lambda text: "[]",
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_damaged_record_is_named_and_never_green(moody, monkeypatch, cause):
    fail(moody, monkeypatch)
    [record] = moody.commit().records()
    record.write_text(DAMAGE[cause](record.read_text()))
    result = moody("check", "--json")
    assert (result.code, result.json["done"], moody.state("unit")) == (2, False, "error")
    [problem] = result.json["problems"]
    assert cause in problem["message"]
    assert problem["file"].endswith(record.name)
    assert moody("history").code == moody("run").code == moody("report").code == 2
    moody.git("restore", ".mission")
    assert moody.state("unit") == "failed"


def test_a_record_that_is_renamed_to_fit_other_content_is_damaged(moody, monkeypatch):
    moody.ok("run", "unit")
    passing = moody.records()[0].read_text()
    fail(moody.write("a.py", "other"), monkeypatch)
    moody.records()[0].write_text(passing)
    assert "renamed" in moody.problems("error")[0]


def test_check_opens_only_what_it_relies_on_and_validate_opens_all(moody):
    moody.ok("run", "unit")
    [old] = moody.commit().records()
    moody.write("a.py", "later").ok("run", "unit")
    old.write_text("{")
    assert (moody("check", "unit").code, moody("validate").code) == (0, 2)


def test_line_ends_and_stray_files_do_not_damage_the_ledger(moody):
    moody.ok("evidence", "look", "--text", "Fine, 좋다")
    [record] = moody.records()
    record.write_bytes(b"\xef\xbb\xbf" + record.read_bytes().replace(b"\n", b"\r\n"))
    moody.write(".mission/ledger/.DS_Store")
    assert (moody.state("look"), moody("validate").code) == ("passed", 0)


def test_no_output_environment_or_folder_name_reaches_git(repo, monkeypatch):
    monkeypatch.setenv("TOKEN", "s3cr3t-value")
    repo.mission('forbidden_paths: [.env]\ngates: {unit: {run: "echo $TOKEN; cat .env; false"}}')
    repo.write(".gitignore", ".env\n").write(".env", "other-s3cr3t").commit().ok("start")
    assert "s3cr3t-value" in repo("run").err
    stored = repo.commit().git("show", "HEAD")
    assert "ledger" in stored
    for private in ("s3cr3t", str(repo.root), repo.git("hash-object", ".env").strip()):
        assert private not in stored


@pytest.mark.parametrize("harm", ["delete", "truncate", "edit"])
def test_a_lost_or_corrupt_cache_changes_no_answer(moody, harm):
    moody.ok("run", "unit")
    before = moody.commit().write("a.py", "edited")("status", "--json").out
    cache = moody / ".mission/local/cache"
    for file in cache.iterdir():
        content = file.read_bytes()
        file.write_bytes(content[:70] if harm == "truncate" else content.replace(b"exit", b"true").replace(b"1", b"2"))
    if harm == "delete":
        shutil.rmtree(cache)
    assert moody("status", "--json").out == before


def test_looking_works_where_nothing_can_be_written(moody):
    moody.write(".mission/local", "a file is in the way")
    assert moody.state("unit") == "pending"
    result = moody("run")
    assert result.code == 2
    assert ".mission/local" in result.err


def test_a_linked_folder_does_not_lead_writes_outside(moody, tmp_path):
    (tmp_path / "outside").mkdir()
    (moody / ".mission").symlink_to(tmp_path / "outside")
    assert "outside the workspace" in moody("evidence", "look", "--text", "Fine").err
    assert list((tmp_path / "outside").iterdir()) == []


def test_a_run_that_is_shared_again_does_not_block_the_merge_of_its_branch(moody):
    moody.switch("-c", "work").ok("run", "unit")
    moody.commit().switch("main").ok("run", "unit")
    moody.git("merge", "-q", "work")
    assert len(moody("history", "--json").json["events"]) == 1


def test_a_large_ledger_is_indexed_and_a_new_record_is_still_seen(moody, monkeypatch):
    monkeypatch.setattr(index, "_WORTH_CACHING", 1)
    monkeypatch.setattr(index, "SETTLED_NS", 50_000_000)
    moody.ok("run", "unit")
    wait_until(lambda: moody.state("unit") == "passed" and (moody / ".mission/local/cache/names-ledger").exists())
    fail(moody, monkeypatch)
    assert moody.state("unit") == "failed"


def test_the_newest_record_is_found_past_a_thousand():
    names = [f"s.{number:03}.run.b.i.json" for number in (1000, 999, 2)]
    assert index.index_of("", names).newest("s", ["run"]) == names[0]


def test_the_cached_records_of_a_large_board_hide_no_damage(repo, monkeypatch):
    for name, value in (("SETTLED_NS", 0), ("_WORTH_READING", 2), ("_WORTH_WRITING", 4)):
        monkeypatch.setattr(f"gatedeck.domain.ledger.record_cache.{name}", value)
    repo.mission("gates: {" + ", ".join(f"g{n}: echo {n}" for n in range(6)) + "}").files("f").commit().ok("run")
    first = repo.ok("status", "--json").json
    assert (repo / ".mission/local/cache/records").exists()
    assert repo.ok("status", "--json").json == first
    last = max((repo / ".mission/ledger").glob("*g5*.run.*"))
    times = last.stat()
    last.write_text(last.read_text().replace("echo 5", "echo 6"))
    os.utime(last, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert "damaged record" in repo("check").text
