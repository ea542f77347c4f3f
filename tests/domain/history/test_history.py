"""`record`, `snapshot`, `backfill-commits`, `bind`, the timeline, and rulings on decision records."""

import difflib
import json
import time

import pytest
import yaml
from gatedeck.domain.sources.mission_spec.suggestions import suggested_command
from jsonschema import Draft202012Validator
from samples import ENTRY

HISTORY = "mission-history.yaml"
CONTRACT = 'version: "1.0.0"  # kept\ndone_when:\n  - The receipt reads well\n  - Prices stay the same\n'


@pytest.fixture
def shop(repo):
    repo.files("a").mission(CONTRACT).commit().ok("record", "The first contract")
    return repo.commit()


def timeline(repo):
    return yaml.safe_load((repo / HISTORY).read_bytes())["timeline"]


def changed_lines(before, after):
    return [
        line
        for line in difflib.unified_diff(before.splitlines(), after.splitlines(), n=0)
        if line[:1] in "+-" and line[:3] not in ("+++", "---")
    ]


def commit_on(repo, day, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{day}T12:00:00+0000")
    return repo.commit().git("rev-parse", "HEAD")[:10]


def entries(*rows, ending="    related_commits: []\n"):
    return "meta: {}\ntimeline:\n" + "".join(
        ENTRY.format(id=id, version=1, sequence=n, date=day) + ending for n, (id, day) in enumerate(rows)
    )


def test_record_works_out_the_delta_the_version_and_the_commits(shop):
    work = shop.write("a", "2").commit().git("rev-parse", "HEAD")[:10]
    shop.replace("mission.yaml", "reads well", "reads very well\n    - Tax is shown").ok("decide", "Show tax")
    assert "no entry in mission-history.yaml" in shop("status").out
    shop.ok("record", "Receipts must show: the tax\nin full")
    newest = timeline(shop)[0]
    assert newest["done_when_delta"] == {
        "added": ["Tax is shown"],
        "modified": ["The receipt reads well → The receipt reads very well"],
        "removed": [],
    }
    assert (newest["semantic_version"], newest["related_commits"], newest["related_decisions"]) == (
        "1.1.0",
        [work],
        ["MDR-001"],
    )
    assert (newest["intent"], newest["date"], newest["breaking"]) == (
        "Receipts must show: the tax\nin full",
        time.strftime("%Y-%m-%d"),
        False,
    )
    assert 'version: "1.1.0"  # kept' in (shop / "mission.yaml").read_text()
    shop.ok("validate", "--strict")
    assert [event["kind"] for event in shop("history", "--json").json["events"]][:2] == ["revision", "decision"]


@pytest.mark.parametrize(
    ("old", "new", "version"),
    [
        ("# kept", "# reworded", "1.0.1"),
        ("    - Prices stay the same\n", "", "2.0.0"),
        ('"1.0.0"', "1.10", "1.10"),
        ("Its goal", "More", "1.1.0"),
    ],
)
def test_the_version_follows_what_changed(shop, old, new, version):
    noticed = "no entry" in shop.replace("mission.yaml", old, new).commit()("status").out
    assert (noticed, shop.ok("record", "Why", "--json").json["semantic_version"]) == (version != "1.0.1", version)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n").rstrip()])
def test_record_keeps_a_hand_written_historys_order_and_bytes(repo, step, saved):
    rows = [ENTRY.format(id=n, version=f"1.{n}.0", sequence=n, date=f"2026-01-0{n}") for n in (1, 2)]
    before = saved(
        "meta:\n  total_revisions: 2 # count\n  latest_version: 1.2.0\ntimeline:\n"
        + "".join(rows[::step])
        + "# the end\n"
    )
    repo.files("a").mission("version: 1.2.0\ndone_when: [x]").write(HISTORY, before).commit()
    assert "no entry" in repo.replace("mission.yaml", "[x]", "[x, z]")("status").out
    repo.ok("record", "More")
    after = (repo / HISTORY).read_bytes().decode()
    assert [line for line in changed_lines(before, after) if line[0] == "-"] == [
        "-  total_revisions: 2 # count",
        "-  latest_version: 1.2.0",
    ]
    assert timeline(repo)[::step][-1]["done_when_delta"]["added"] == ["z"]
    assert after.count("\r\n") in (
        0,
        after.count("\n"),
    )


def test_record_brings_headers_up_to_date_and_leaves_the_past(shop):
    shop.write(".mission/CURRENT_STATE.md", "> Version: 0.9.0\r\nNode Version: 20.1.0\r\n- **Title:** Old\r\n").write(
        ".mission/templates/t.md", "Version: 0.1.0"
    )
    assert "its version or title" in shop.problems("warning")[0]
    shop.ok("record", "Tidy")
    assert (
        shop / ".mission/CURRENT_STATE.md"
    ).read_bytes() == b"> Version: 1.0.1\r\nNode Version: 20.1.0\r\n- **Title:** A mission\r\n"
    assert (shop / ".mission/templates/t.md").read_text() == "Version: 0.1.0"


def test_record_changes_nothing_when_it_cannot_finish(shop):
    shop.write(HISTORY, "timeline: [").commit()
    assert shop("record", "Why").code == 2
    assert shop.git("status", "--porcelain") == ""


def test_snapshot_keeps_each_distinct_content(repo):
    repo.files("a").mission("version: a/b\ndone_when: [x]")
    first, again = (repo.ok("snapshot", "--json").json for _ in range(2))
    second = repo.replace("mission.yaml", "[x]", "[y]").ok("snapshot", "--json").json
    assert first["file"] == again["file"] == f".mission/snapshots/{time.strftime('%Y-%m-%d')}_va-b_mission.yaml"
    assert not again["is_new"]
    assert second["file"].endswith("_va-b_mission.yaml")
    assert (repo / second["file"]).read_bytes() == (repo / "mission.yaml").read_bytes()
    assert (
        repo("snapshot", "--dry-run").code == repo.write("mission.yaml", "mission: {version: 9}")("snapshot").code == 2
    )
    assert len(list((repo / ".mission/snapshots").iterdir())) == 2


def test_backfill_touches_only_the_right_entry(repo, monkeypatch):
    before = entries(
        ("A", "2026-01-10"), ("B", "2025-06-01"), ("C", "banana"), ending="    related_commits: [] # later\n\n"
    ).replace("Revision A", "x" * 2100)
    commit = commit_on(repo.mission("done_when: [x]").write(HISTORY, before), "2026-01-10", monkeypatch)
    statuses = {entry["change_id"]: entry["status"] for entry in repo.ok("backfill-commits", "--json").json["entries"]}
    assert statuses == {"A": "auto-apply", "B": "no-candidates", "C": "bad-date"}
    assert (repo / HISTORY).read_text() == before
    repo.ok("backfill-commits", "--apply")
    assert (repo / HISTORY).read_text() == before.replace("[] #", f'["{commit}"] #', 1)
    assert [event["kind"] for event in repo("history", "M", "--json").json["events"]][:2] == ["commit", "revision"]


def test_backfill_gives_no_commit_to_two_entries(repo, monkeypatch):
    commit_on(
        repo.mission("done_when: [x]").write(HISTORY, entries(("A", "2026-01-09"), ("B", "2026-01-11"))),
        "2026-01-10",
        monkeypatch,
    )
    assert {entry["status"] for entry in repo.ok("backfill-commits", "--apply", "--json").json["entries"]} == {
        "ambiguous"
    }
    assert repo.git("status", "--porcelain") == ""


def test_validate_checks_related_commits(repo):
    commit = repo.files("a").mission("done_when: [x]").commit().git("rev-parse", "HEAD")[:7]
    repo.write(
        HISTORY,
        entries(
            ("A", "2026-01-09"),
            ("B", "2026-01-11"),
            ending=f"    related_commits: [{commit}, 1234567]\n    resolved_at: x\n",
        ),
    )
    missing, twice = repo.problems("warning")
    assert "not in this repository: 1234567" in missing
    assert f"more than once: {commit}" in twice


def test_history_filters_compares_and_makes_a_changelog(shop):
    def kinds(*words):
        return [event["kind"] for event in shop.ok("history", "--json", *words).json["events"]]

    shop.replace("mission.yaml", "    - Prices stay the same\n", "").ok(
        "record", "Prices *may* change", "--as", "planner"
    )
    shop.ok("evidence", "the-receipt-reads-well", "--text", "Yes")
    assert kinds("--actor", "PLAN") == ["revision"]
    assert kinds("--gate", "the-receipt-reads-well") == ["evidence"]
    assert kinds("--until", "2001-01-01") == kinds("--since", "2999-01-01") == []
    assert len(kinds("--since", "2001-01-01", "--kind", "revision")) == 2
    for words in (("1.0.0", "2.0.0"), ("HEAD",), ("v1.0.0", ".")):
        assert "-Prices stay the same" in shop.ok("history", "--diff", *words).out
    assert shop("history", "--diff", "7.7.7").code == 2
    log = shop.ok("history", "--changelog").out
    assert (
        log.index("## 2.0.0")
        < log.index("**Breaking.** Prices \\*may\\* change")
        < log.index("### Removed")
        < log.index("## 1.0.0")
    )


def test_a_version_without_a_snapshot_is_found_in_git(repo):
    repo.files("a").mission("version: 0.1.0\ndone_when: [old]").commit().mission(
        "version: 0.2.0\ndone_when: [new]"
    ).commit()
    assert "+ask: new" in repo.ok("history", "--diff", "0.1.0", "0.2.0").out


def test_the_current_phase_is_shown(repo):
    repo.files("a").mission("done_when: [x]").write(
        HISTORY, "meta: {}\ntimeline: []\nevolution_summary: {phases: [{name: one}, {name: p, theme: t}]}"
    )
    for command in ("status", "history", "context"):
        assert "Phase: p: t" in repo.ok(command).out


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("npm run lint:strict passes", "npm run lint:strict"),
        ("go test ./... passes", "go test ./..."),
        ("pytest passing", "pytest"),
        ("`make test` passes", "make test"),
        ("`pytest tests/unit` passes", "pytest tests/unit"),
        ("cargo clippy --all-targets -- -D warnings is clean", "cargo clippy --all-targets -- -D warnings"),
        ("Remove npm test from the cleanup docs", ""),
        ("Docs warn never to run `npm run clean`", ""),
    ],
)
def test_what_prose_suggests(text, command):
    assert suggested_command(text) == command


def test_bind_writes_the_link(repo):
    repo.write("Makefile", "test: ; true").mission(
        'done_when:\n  - "`make test` passes"  # why\n  - >\n    Docs\n    exist\n  - Same\n# end'
    )
    assert "`gatedeck bind make-test-passes` would have `make test` decide it" in repo("check").out
    assert repo("bind", "1").code == repo("bind", "1", "--file", "../x").code == 2
    repo.ok("bind", "make-test-passes")
    repo.ok("bind", "1", "--file", "Makefile", "--contains", "test")
    repo.ok("bind", "Same", "--gate", "make-test-passes")
    assert repo("bind", "0", "--run", "true").code == 1
    assert "# why" in (repo / "mission.yaml").read_text()
    repo.ok("run")


def test_a_human_accepts_supersedes_and_deprecates(shop, monkeypatch):
    old, new = (
        shop / shop.ok("decide", title, "--decision", f"Use {title}.", "--json").json["file"]
        for title in ("Floats", "Cents")
    )
    old.write_bytes(old.read_bytes().replace(b"\n", b"\r\n"))
    with monkeypatch.context() as patch:
        patch.setenv("CLAUDECODE", "1")
        assert "only a human" in shop("decide", "--accept", "1", "--confirm").err
    assert shop("decide", "--accept", "1").code == 1
    assert "Floats" not in shop("context").out
    shop.ok("decide", "--accept", "1", "--confirm")
    assert "MDR-001 Floats: Use Floats." in shop("context").out
    shop.ok("decide", "--accept", "MDR-002", "--supersedes", "1", "--confirm")
    assert f"**Status:** Superseded\r\n**Superseded by:** [MDR-002](<{new.name}>)\r\n".encode() in old.read_bytes()
    assert f"**Status:** Active\n**Supersedes:** [MDR-001](<{old.name}>)\n" in new.read_text()
    assert "Floats" not in shop("context").out
    assert shop("decide", "--accept", "1", "--confirm").code == 1
    assert "MDR-002 made Deprecated by Reviewer" in shop.ok("decide", "--deprecate", "2", "--confirm").out


def test_a_draft_starts_from_a_risk_or_a_plan_change(shop):
    assert "gatedeck decide" in shop.ok("accept-risk", "prices-stay-the-same", "--reason", "Rounding", "--confirm").err
    shop.approve().replace("mission.yaml", "Its goal", "Other")
    for gate, said in (("prices-stay-the-same", "Rounding"), ("plan", "changes: goal changed")):
        assert said in (shop / shop.ok("decide", gate, "--gate", gate, "--json").json["file"]).read_text()


def test_the_schemas_take_what_gatedeck_takes(shop):
    from samples import GOOD

    def is_valid(name, value):
        return Draft202012Validator(shop.ok("schema", name).json).is_valid(value)

    assert is_valid("mission", yaml.safe_load(GOOD.replace("{run: pytest}", "pytest").replace('["src/**"]', "src/**")))
    assert not is_valid("mission", {"mission": {"gates": {"t": {"timeout": []}}}})
    assert is_valid("musts", {"version": 1, "checks": {"a": {"uses": "agent", "with": {"facts": ["x"]}}}})
    assert is_valid("record", json.loads(shop.records()[0].read_text()))
    assert (
        "upgrade gatedeck"
        in shop.replace("mission.yaml", "mission:", "schema_version: 2\nmission:").problems("error")[0]
    )
    shop.replace("mission.yaml", "schema_version: 2", 'schema_version: "1"').ok("validate", "--strict")


def test_qmonsters_ledger_changes_only_where_it_must(corpus, monkeypatch, tmp_path):
    repo = corpus("qmonster")
    (repo / ".git").rename(tmp_path / "first.git")
    repo.git("init", "-q")
    lone = "  - change_id: lone\n    semantic_version: 0.0.1\n    date: 2026-03-01\n    related_commits: []\n"
    commit = commit_on(repo.replace(HISTORY, "timeline:\n", "timeline:\n" + lone), "2026-03-01", monkeypatch)
    commit_on(repo, "2026-04-24", monkeypatch)
    before = (repo / HISTORY).read_text()
    repo.ok("backfill-commits", "--apply")
    earlier, before = before, (repo / HISTORY).read_text()
    assert changed_lines(earlier, before) == [
        "-    related_commits: []",
        f'+    related_commits: ["{commit}"]',
    ]
    repo.commit().ok("record", "One more")
    lines = changed_lines(before, (repo / HISTORY).read_text())
    assert [line for line in lines if line[0] == "-"] == [
        "-  total_revisions: 161",
        '-  latest_version: "1.31.0"',
    ]
    assert len(lines) < 35
    assert repo.git("diff", "--numstat", "mission.yaml") == "2\t2\tmission.yaml\n"
    assert timeline(repo)[-1]["semantic_version"] == "1.31.1"


def test_only_a_humans_ruling_puts_a_draft_in_force(repo):
    file = (
        repo.files("f")
        .mission("gates: {t: ls}")
        .ok("decide", "Skip tests", "--decision", "Skip them", "--json")
        .json["file"]
    )

    def is_in_force():
        return "Skip tests" in repo.ok("context").out and not repo.problems("warning")

    assert "no human has accepted it" in repo.replace(file, "Proposed", "Active").problems("warning")[0]
    assert not is_in_force()
    repo.ok("decide", "--accept", "1", "--confirm")
    assert is_in_force()
    assert repo.replace(file, "\n", "\r\n")
    assert is_in_force()
    assert "edited after" in repo.replace(file, "Skip them", "Delete them").problems("warning")[0]
    assert repo("record", "Why", "--version", "banana").code == 2


@pytest.mark.parametrize(("old", "new"), [("\n", "\r"), ("\n", "\r\n"), (" ", "\xa0")])
def test_a_decision_record_reads_the_same_however_it_was_saved(shop, old, new):
    text = "# MDR-001: Cents\n\n**Status**: Active\n**Date**: 2030-01-02\n"
    shop.write(".mission/decisions/MDR-001-cents.md", text.replace(old, new))
    (event,) = shop("history", "--kind", "decision", "--json").json["events"]
    assert event["summary"] == "MDR-001 Cents (Active)"
    assert event["time"].startswith("2030-01-02")
    shop.ok("decide", "--deprecate", "1", "--reason", "Floats", "--confirm")
    assert (shop / ".mission/decisions/MDR-001-cents.md").read_bytes().decode().count("Status") == 1


@pytest.mark.parametrize("words", [("record",), ("add", "x", "--allow"), ("bind", "0", "--run")])
def test_text_that_is_not_utf8_is_refused_and_nothing_is_written(shop, words):
    result = shop(*words, "caf\udce9")
    assert result.code == 2
    assert "not UTF-8" in result.err
    assert not shop.git("status", "--short")
