"""Mission Spec's files, opened in place."""

import os

import pytest
from samples import ENTRY


def criteria(repo):
    board = repo("status", "--json").json
    gates = {gate["id"]: gate for gate in board["gates"]}
    return [gates[criterion["gate"]] for criterion in board["missions"][0]["criteria"]]


def test_each_kind_of_ref_becomes_a_gate(repo):
    repo.files("a.md").mission("""
        done_when: [One, Two, Three, Four, by_name]
        evals:
          - {name: check, type: automated, command: "true", pass_criteria: exit 0}
          - {name: by_name, type: llm-judge, pass_criteria: It reads well}
        done_when_refs:
          - {index: 0, kind: command, value: test -f a.md}
          - {index: 1, kind: file-exists, value: /a.md}
          - {index: 2, kind: file-contains, value: "a.md::no::where"}
          - {index: 3, kind: eval-ref, value: check}
    """)("run")
    assert [(gate["kind"], gate["state"], gate["waiting_on"]) for gate in criteria(repo)] == [
        ("command", "passed", None),
        ("file", "passed", None),
        ("file", "failed", "agent"),
        ("command", "passed", None),
        ("judgment", "pending", "agent"),
    ]


@pytest.mark.parametrize(
    ("text", "kind", "state"),
    [
        ("a.md exists", "file", "passed"),
        ("`a.md` exists.", "file", "passed"),
        ("a.md 파일 존재", "file", "passed"),
        ("b.md file Exists", "file", "failed"),
        ("empty exists", "file", "failed"),
        ("No TODO exists", "judgment", "pending"),
        ("Documentation exists", "judgment", "pending"),
        ("a.md and b.md exist", "judgment", "pending"),
    ],
)
def test_existence_phrases(repo, text, kind, state):
    (repo / "empty").mkdir()
    [gate] = criteria(repo.files("a.md").mission(f'done_when: ["{text}"]'))
    assert (gate["kind"], gate["state"]) == (kind, state)


def test_a_command_in_prose_is_never_run(repo, monkeypatch):
    (repo.write("bin/npm", "#!/bin/sh\ntouch ran\n") / "bin/npm").chmod(0o755)
    monkeypatch.setenv("PATH", f"{repo / 'bin'}{os.pathsep}{os.environ['PATH']}")
    repo.mission('done_when: ["Docs warn never to run `npm run clean`", "npm test passes"]')
    assert (repo("run").code, repo("complete").code, (repo / "ran").exists()) == (1, 1, False)
    assert [gate["waiting_on"] for gate in criteria(repo)] == ["human", "human"]


def test_unreferenced_evals_approvals_and_artifacts_all_count(repo):
    repo.files("a").mission("""
        done_when: [mission.yaml exists]
        evals:
          - {name: twice, type: automated, command: "true"}
          - {name: twice, type: automated, command: "false"}
        approvals: [{gate: security review, approver: Human}, {gate: cross-check, approver: codex}]
        artifacts: [out/report.pdf]
    """)("run")
    unmet = [(gate["kind"], gate["waiting_on"]) for gate in repo.gates().values() if gate["state"] != "passed"]
    assert unmet == [("command", "command"), ("judgment", "human"), ("judgment", "agent"), ("file", "agent")]


def test_evidence_follows_a_criterions_text(repo):
    repo.files("a").mission("done_when: [It reads well]").ok("evidence", "it-reads-well", "--text", "Yes")
    repo.mission("done_when: [It is secure, It reads well]")
    assert [gate["state"] for gate in criteria(repo)] == ["pending", "passed"]


def test_a_shifted_ref_and_a_pipe_are_warned_of(repo):
    repo.files("README.md").mission("""
        done_when: [Security audit finished, README present]
        done_when_refs: [{index: 0, kind: file-exists, value: README.md}]
        evals: [{name: e, type: automated, command: "false | tee log"}, {name: f, type: automated, command: "a || b '|'"}]
    """)
    first, second = repo.problems("warning")
    assert "meant for criterion 1" in first
    assert "pipe can hide" in second


@pytest.mark.parametrize(
    "fields",
    [
        "done_when_refs: [{index: 1, kind: command, value: ls}]",
        'done_when_refs: [{index: 0, kind: file-contains, value: "a.md::"}]',
        "done_when_refs: [{index: 0, kind: file-contains, value: a.md}]",
        "done_when_refs: [{index: 0, kind: eval-ref, value: none}]",
        'done_when_refs: [{index: 0, kind: command, value: " "}]',
        'evals: [{name: e, type: automated, command: ""}]',
        "approvals: [{gate: review, approver: humna}]",
    ],
)
def test_what_could_pass_for_nothing_is_an_error(repo, fields):
    assert repo.files("a.md").mission(f"done_when: [One]\n{fields}")("validate").code == 2


def test_a_verdict_file_is_unconfirmed_until_a_human_adopts_it(repo, monkeypatch):
    repo.files("a").mission("done_when: [ux]\nevals: [{name: ux, type: manual, description: Pleasant}]")
    assert repo.write(".mission/evals/ux.result.yaml", "passed: false\nreason: Ugly").state("ux") == "failed"
    assert repo.write(".mission/evals/ux.result.yaml", "passed: yes").state("ux") == "pending"
    assert repo.write(".mission/evals/ux.result.yaml", "passed: true").state("ux") == "unconfirmed"
    with monkeypatch.context() as patch:
        patch.setenv("CURSOR_AGENT", "1")
        assert repo("evidence", "ux", "--adopt").code == 1
    repo.ok("evidence", "ux", "--adopt")
    assert repo.state("ux") == "passed"
    assert repo.write("a", "changed").state("ux") == "stale"


def test_shared_skips_only_a_file_gate_on_a_missing_ignored_path(repo):
    repo.write(".gitignore", "dist/\n").mission("done_when: [dist/a.py exists, b.py exists, It handles dist/a.py]")
    assert [gate["state"] for gate in repo.gates("--shared").values()] == ["skipped", "failed", "pending"]
    assert "skipped" in repo("check", "--shared").out


def test_a_file_gate_reads_no_folder_and_nothing_outside(repo, tmp_path):
    (tmp_path / "outside").write_text("x")
    (repo / "link").symlink_to(tmp_path / "outside")
    repo.files("docs/a").mission("gates: {a: {file: docs, contains: x}, b: {file: link, contains: x}}")
    assert (repo.state("a"), repo.state("b")) == ("failed", "error")


@pytest.mark.parametrize("step", [1, -1])
def test_revisions_come_newest_first_whatever_the_files_order(repo, step):
    rows = [("a", "1.9", 1, "2026-01-01"), ("b", "1.10", 9, "2026-01-02"), ("c", "1.2", 10, "2026-01-02")]
    entries = [ENTRY.format(id=id, version=version, sequence=n, date=date) for id, version, n, date in rows]
    repo.mission("done_when: [x]").write("mission-history.yaml", "meta: {}\ntimeline:\n" + "".join(entries[::step]))
    assert [event["version"] for event in repo("history", "--json").json["events"]] == ["1.2", "1.10", "1.9"]


def test_a_historys_oddities_are_warnings(repo):
    entry = ENTRY.format(id="a", version="1", sequence=1, date="banana")
    repo.files("a").mission("done_when: [x]").write(
        "mission-history.yaml", f"meta: {{total_revisions: 99}}\ntimeline:\n{entry}{entry}"
    )
    assert len(repo.problems("warning")) == 3
    assert repo("validate").code == 0
    assert repo.write("mission-history.yaml", "timeline: [")("status").code == 0


@pytest.mark.parametrize(
    ("title", "name"),
    [("Use C++ / v1.2_beta!", "use-c-v12beta"), ("결정 기록", "결정-기록"), ("???", "decision"), ("../../x", "x")],
)
def test_decide_numbers_and_names_as_mission_spec_does(repo, title, name):
    repo.mission("version: 1.10\ndone_when: [x]").write(
        ".mission/decisions/MDR-041-old.md", "# MDR-041: Old\n**Status:** Active\n"
    )
    assert repo.ok("decide", title, "--json").json["file"] == f".mission/decisions/MDR-042-{name}.md"
    text = (repo / f".mission/decisions/MDR-042-{name}.md").read_text()
    assert text.startswith(f"# MDR-042: {title}\n")
    assert "**Status:** Proposed\n**Version:** 1.10\n" in text
    assert [event["summary"] for event in repo("history", "--json").json["events"]] == [
        f"MDR-042 {title} (Proposed)",
        "MDR-041 Old (Active)",
    ]


def test_qmonster(corpus, monkeypatch, tmp_path):
    repo = corpus("qmonster")
    (tmp_path / "cargo").write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    (tmp_path / "cargo").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    board = repo.ok("status", "--json").json
    assert len(board["missions"][0]["criteria"]) == 47
    assert {(p["severity"], p["file"]) for p in board["problems"]} == {("warning", "mission-history.yaml")}
    events = repo.ok("history", "--json").json["events"]
    assert (len(events), {event["kind"] for event in events}, events[0]["version"]) == (161, {"revision"}, "1.31.0")
    assert (repo("validate").code, repo("check").code, repo("report").code) == (0, 1, 1)
    assert not (tmp_path / "ran").exists()
    assert repo.git("status", "--porcelain") == ""
