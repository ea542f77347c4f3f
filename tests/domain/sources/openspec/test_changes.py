"""Direct and planned changes: tasks, reviews, checkpoints, and what spec-superflow recorded."""

import hashlib
import json
import shutil

import pytest
from changes import BASELINE, CART, change, requirement, tick
from repo import Repo


@pytest.fixture
def planned(repo):
    change(repo.files("app.py")).commit().approve("notes").ok("start", "notes", "--as", "builder")
    return repo.write("app.py", "work\n")


def review(repo, verdict="pass", *words, target="notes"):
    return repo("review", target, "--verdict", verdict, "--text", "Read it", *words)


def test_a_direct_change_is_two_commands(repo, monkeypatch):
    monkeypatch.setenv("CODEX_THREAD_ID", "1")
    repo.files("a").commit().ok("start", "fix", "--scope", "Mend the typo")
    assert (repo("check").code, repo("complete", "fix").code) == (1, 1)
    repo.write("a", "mended").ok("complete", "fix", "--verify", "grep mended a")
    [done] = repo("history", "--kind", "completion", "--json").json["events"]
    assert done["outcome"] == "verified"
    assert done["since"] == done["commit"] == repo.git("rev-parse", "HEAD").strip()
    assert done["gates"][0].items() >= {"command": "grep mended a", "exit_code": 0, "chosen_by": "codex"}.items()
    assert repo.git("status", "--porcelain") == " M a\n?? .mission/\n"
    assert repo("start", "fix", "--scope", "More").code == 1
    assert repo.write("a", "undone")("complete", "fix").code == 1


def test_verify_adds_to_the_folder_gates(repo):
    repo.write("MUSTS.yml", "checks: {t: {uses: command, with: {run: grep good a}}}").write("a", "good").commit()
    repo.ok("start", "fix", "--scope", "Mend it")
    assert repo.write("a", "bad")("complete", "fix", "--verify", "true").code == 1
    repo.write("a", "good again").ok("complete", "fix")


def test_a_failed_command_is_not_replaced_and_stays_a_failure_but_a_typo_is(repo):
    repo.files("a").commit().ok("start", "fix", "--scope", "Mend it")
    assert [repo("complete", "fix", "--verify", command).code for command in ("flase", "false", "true")] == [1, 1, 1]
    assert {gate["title"]: gate["state"] for gate in repo.gates().values()} == {"false": "failed", "true": "passed"}
    repo.ok("accept-risk", "verify-2", "--reason", "Known", "--confirm")
    assert repo.ok("complete", "fix", "--json").json["outcome"] == "accepted-risk"
    assert "fix/verify-2 failed, exit 1" in repo("history").out


def test_direct_becomes_planned_with_one_approval_and_no_restart(repo):
    repo.files("app.py").commit().ok("start", "notes", "--scope", "Notes")
    change(repo.write("app.py", "work"))
    assert "waits for its plan" in repo("complete", "notes", "--verify", "true").err
    tick(repo.approve("notes"))
    assert review(repo).code == 0
    assert "1 file changed" in repo.ok("complete", "notes").out
    assert len(repo.records("start")) == 1


def test_a_planned_change_from_approval_to_completion(planned):
    change(planned.write(CART, BASELINE), delta="## ADDED Requirements\n" + requirement("One")).approve("notes")
    for step in (lambda: tick(planned), lambda: planned.ok("sync", "notes"), lambda: review(planned)):
        assert planned("complete", "notes", "--verify", "true").code == 1
        step()
    planned.commit().ok("complete", "notes")


@pytest.mark.parametrize("missing", ["proposal.md", "tasks.md"])
def test_a_plan_needs_its_proposal_and_tasks(repo, missing):
    (change(repo.files("a")) / "changes/notes" / missing).unlink()
    assert missing in repo("approve", "notes", "--confirm").err
    assert missing in repo.problems("warning")[0]


def test_an_amendment_shows_only_its_diff_and_earlier_approvals_stay(planned):
    planned.replace("changes/notes/tasks.md", "Store the note", "Skip the note")
    shown = planned("why", "notes/plan").out
    assert "-- [ ] 1.1 Store the note" in shown
    assert "+- [ ] 1.1 Skip the note" in shown
    assert "Shoppers" not in shown
    assert len(planned.approve("notes")("history", "--kind", "approval", "--json").json["events"]) == 2


def test_ticks_comments_and_line_ends_void_no_approval_and_make_nothing_stale(planned):
    planned("complete", "notes", "--verify", "true")
    tick(planned).replace("changes/notes/tasks.md", "# Tasks\n", "# Tasks <!-- a -->\n<!--\nnote\n-->\n").replace(
        "changes/notes/tasks.md", "\n", "\r\n"
    )
    assert [planned.state(name) for name in ("plan", "tasks", "verify")] == ["passed"] * 3


@pytest.mark.parametrize(
    ("line", "counts"),
    [
        *((f"{bullet} [ ] open", True) for bullet in ("*", "+", "1.", "2)", "        -", "\t-", "> -", "- -")),
        *((f"- {box} open", True) for box in ("[~]", "[]", "[-]")),
        ("- [X] done", False),
        ("- [a](link)", False),
        ("```\n- [ ] fenced\n```", False),
        ("  ~~~\n  - [ ] fenced\n  ~~~", False),
        ("<!--\n- [ ] commented\n\n- [ ] too\n-->", False),
    ],
)
def test_which_boxes_are_open_tasks(repo, line, counts):
    change(repo.files("a")).write("changes/notes/tasks.md", f"\ufeff- [x] 1 first\n\n{line}\n")
    assert repo.state("tasks") == ("pending" if counts else "passed")


def test_an_unclosed_fence_hides_no_task(repo):
    assert (
        change(repo.files("a")).write("changes/notes/tasks.md", "- [x] a\n\n```\n- [ ] b\n").state("tasks") == "error"
    )


def test_another_tools_changes_folder_is_ordinary_content(repo):
    repo.mission("gates: {t: ls}").files("changes/12.bugfix.md", "changes/lib/a.py").ok("run")
    assert repo.write("changes/lib/a.py", "2").state("t") == "stale"


def test_a_review_needs_something_to_read_and_is_bound_to_it(planned):
    planned.git("restore", "app.py")
    assert "nothing to review" in review(planned).err
    review(planned.write("app.py", "work"))
    assert planned.commit().state("review") == planned.clone().state("review") == "passed"
    assert planned.write("more.py").state("review") == "stale"
    (planned / "more.py").unlink()
    assert (
        planned.replace("changes/notes/proposal.md", "one note", "ten notes").approve("notes").state("review")
        == "stale"
    )


def test_the_third_failure_of_one_finding_goes_to_a_human(planned, monkeypatch):
    for attempt, finding in enumerate(
        ["overflow", "other", "Overflow: it is too long", "third", "fresh-id: It is too long"]
    ):
        assert planned.gate("review")["waiting_on"] == "agent"
        assert review(planned.write("app.py", str(attempt)), "fail", "--finding", finding).code == 0
    planned.write("app.py", "again")
    assert (planned.state("review"), planned.gate("review")["waiting_on"]) == ("failed", "human")
    assert planned("resume", "--json").json["continuation"] == "blocked"
    assert "a human decides" in review(planned).err
    with monkeypatch.context() as patch:
        patch.setenv("CLAUDECODE", "1")
        assert review(planned, "pass", "--confirm").code == 1
    planned.records("review")[-1].write_text("{")
    assert review(planned).code == 1
    assert planned("check").code == 2
    planned.records("review")[-1].unlink()
    planned.approve("notes/review")
    assert review(planned).code == 0
    assert planned.state("review") == "passed"


def test_a_self_review_is_labelled_and_a_mission_can_ask_for_more(planned, monkeypatch):
    assert "builder (self-review)" in review(planned, "pass", "--as", "builder").out
    change(planned, settings="review: another").approve("notes")
    assert "another reviewer" in review(planned, "pass", "--as", "builder").err
    assert review(planned, "pass", "--as", "second").code == 0
    change(planned, settings="review: {by: human}").approve("notes")
    monkeypatch.setenv("GEMINI_CLI", "1")
    assert (review(planned, "pass", "--as", "second").code, planned.gate("review")["waiting_on"]) == (1, "human")


def test_any_mission_can_be_reviewed_as_a_whole_or_by_its_parts(repo):
    subs = "sub_missions: {a: {allowed_paths: a/, gates: {u: ls}}, b: {allowed_paths: b/, gates: {u: ls}}}"
    repo.files("f").mission(f"review: sub-mission\n{subs}").commit().ok("start", "M")
    review(repo.files("a/1"), target="a")
    assert [repo.files("b/1").state(f"{name}/review") for name in "ab"] == ["passed", "pending"]
    assert "M/review" not in repo.gates()
    review(repo, "fail", target="M")
    assert repo.state("review") == "failed"


def test_base_widens_a_review(repo):
    repo.files("a").mission("gates: {t: ls}").commit().write("a", "2").commit().ok("start")
    assert (review(repo, target="M").code, review(repo, "pass", "--base", "HEAD~", target="M").code) == (1, 0)
    assert (repo.state("review"), repo.write("a", "3").state("review")) == ("passed", "stale")


def test_checkpoint_and_resume(planned):
    assert planned("checkpoint", "save", "notes", "--task", "1.2", "--next", "-v").code == 2
    assert "it has 1.1, 1.2" in planned("checkpoint", "save", "--task", "9", "--next", "x").err
    planned.ok("checkpoint", "save", "notes", "--task", "1.2", "--next", "Use the template", "--risk", "Long notes")
    assert "risk: Long notes" in tick(planned).ok("checkpoint", "show", "notes", "1.2").out
    where = planned.ok("resume", "--json").json
    assert (where["id"], where["continuation"], where["changed"], where["checkpoint"]["stale"]) == (
        "notes",
        "automatic",
        ["app.py"],
        False,
    )
    assert where["next"].startswith("gatedeck review notes")
    planned.replace("changes/notes/tasks.md", "Print it", "Mail it")
    assert "stale" in planned.ok("checkpoint", "list").out
    assert "Blocked: notes/plan" in planned.ok("resume").out


def test_resume_needs_no_plan_for_a_direct_change(repo):
    repo.files("a").commit().ok("start", "fix", "--scope", "Mend it")
    assert repo.ok("resume", "--json").json["next"] == "gatedeck complete fix --verify COMMAND"


def test_a_state_file_is_not_yaml_and_garbage_in_it_is_named(repo):
    state = "changes/notes/.spec-superflow.yaml"
    change(repo.files("a")).write(state, "state: executing\r\ndp_3_result: approved: plan read\r\n").ok(
        "validate", "--strict"
    )
    assert "no known `state`" in repo.write(state, "garbage").problems("error")[0]
    assert repo("resume").code == 2


def test_a_change_that_was_closed_with_open_tasks_is_named(repo):
    change(repo.files("a")).write("changes/notes/.spec-superflow.yaml", "state: closing\ntest_result: passed 0 of 12\n")
    assert "closed in spec-superflow: passed 0 of 12" in repo("status").out
    assert "task open" in repo.problems("warning")[0]


def test_an_unfinished_change_is_closed_only_once_its_archive_is_on_the_default_branch(planned):
    (planned / "changes/archive").mkdir()
    planned.git("mv", "changes/notes", "changes/archive/2026-01-01-notes")
    assert planned.gate("plan")["waiting_on"] == "human"
    planned.commit()
    assert planned.ok("check", "--json").json["missions"] == []


@pytest.fixture
def superflow(corpus, tmp_path):
    def with_history(name):
        files, bundle = corpus(name), tmp_path / "superflow-v1/history.bundle"
        if not bundle.exists():
            corpus("superflow-v1")
        files.git("clone", "-q", "-b", "work", bundle, tmp_path / "history")
        shutil.copytree(files / "changes", tmp_path / "history/changes")
        return Repo(tmp_path / "history")

    return with_history


def test_what_spec_superflow_1_recorded(superflow):
    repo = superflow("superflow-v1")
    states = {mission["id"]: mission["state"] for mission in repo.ok("status", "--json").json["missions"]}
    assert [name for name, state in states.items() if state == "closed"] == ["full-closed", "quick-closed"]
    assert repo.state("full-executing/plan") == tick(repo, "full-executing").state("full-executing/plan") == "passed"
    saved = repo.ok("checkpoint", "show", "full-executing", "--json").json
    assert (saved["next"], saved["stale"]) == ("Add the note to the slip template", False)
    assert repo("resume", "full-three-strikes", "--json").json["continuation"] == "blocked"
    assert repo.replace("changes/full-executing/tasks.md", "slip", "box").state("full-executing/plan") == "stale"
    [repair] = (repo / "changes/full-three-strikes").rglob("repair-state/*")
    repair.write_text("{")
    assert review(repo, target="full-three-strikes").code == 2


def test_a_review_that_spec_superflow_recorded_holds_for_its_content(superflow):
    repo = superflow("superflow-v1").replace(
        "changes/full-closed/.spec-superflow.yaml", "state: closing", "state: executing"
    )
    [file] = (repo / "changes/full-closed").glob(".superpowers/sdd/plans/*/reviews/*")
    repo.git("checkout", "-q", json.loads(file.read_text())["head"])
    assert repo.state("full-closed/review") == "passed"
    assert repo.write("app.txt", "later").state("full-closed/review") == "stale"
    assert "report" in repo.write("changes/full-closed/.superpowers/sdd/reviews/r2.md", "edited").problems("error")[0]


def test_what_spec_superflow_2_would_record(superflow):
    repo = superflow("superflow-v2-constructed")
    shown = repo.ok("status").out
    assert "verified in spec-superflow" in shown
    assert "accepted-risk in spec-superflow: Known limit: long notes overflow" in shown
    assert repo.state("planned-executing/plan") == "passed"
    repo.replace("changes/planned-executing/.superpowers/sdd/execution-plan.json", "Plan approved", "Anything goes")
    assert "checksum does not match" in repo.problems("error")[0]
    assert repo.state("planned-executing/plan") != "passed"


@pytest.mark.parametrize(
    ("line", "counts"),
    [
        *((line, True) for line in ("-\xa0[\xa0]\xa0b", "\xa0\xa0- [ ] b", "\ufeff- [ ] b", "\x1b[32m- [ ] b\x1b[0m")),
        *((line, True) for line in ("• [ ] b", "– [ ] b", "[ ] b", "> [ ] b")),
        *((line, False) for line in ("[1] A citation", "[x] b", "•\xa0[x]\xa0b", "[ ](link)")),
    ],
)
def test_a_task_that_was_pasted_from_elsewhere_still_counts(repo, line, counts):
    change(repo.files("a")).write("changes/notes/tasks.md", f"- [x] 1 first\n\n{line}\n")
    assert repo.state("tasks") == ("pending" if counts else "passed")


def test_code_in_a_folder_called_openspec_is_ordinary_content(repo):
    repo.files("openspec/core.py", "src/a").mission("allowed_paths: src/\ngates: {t: ls}").commit().ok("start")
    repo.files("openspec/project.md", "openspec/specs/cart/spec.md").ok("run")
    repo.write("openspec/core.py", "2")
    assert (repo.state("t"), repo.gate("scope")["changed"]) == ("stale", ["openspec/core.py"])


def test_a_missions_own_task_list_can_be_ticked_inside_any_fence(repo):
    subs = "sub_missions: {a: {allowed_paths: src/a, gates: {u: ls}}}"
    repo.write("T.md", "- [ ] one\n").files("src/a")
    repo.mission(f"tasks: T.md\nallowed_paths: src/\ngates: {{t: ls}}\n{subs}").commit().ok("start", "a")
    repo("run")
    repo.write("T.md", "- [x] one\n").ok("check")


def test_a_failed_reviews_summary_is_shown_with_its_findings(planned):
    planned("review", "notes", "--verdict", "fail", "--text", "The slip tears", "--finding", "length")
    for words in (("check",), ("why", "review"), ("history",), ("context",), ("report",)):
        assert "The slip tears" in planned(*words).out, words


@pytest.mark.parametrize("value", [3, True, "one", {"id": "one"}])
@pytest.mark.parametrize("key", ["waves", "failures"])
def test_recorded_waves_or_failures_that_are_not_a_list_are_reported_as_damage(repo, key, value):
    lists = {"waves": [{"id": "one"}], "failures": [], key: value}
    plan = {"revision": 1, "waves": lists["waves"]}
    plan_hash = hashlib.sha256(json.dumps(plan, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
    folder = "changes/notes/.superpowers/sdd"
    change(repo.files("a")).write("changes/notes/.spec-superflow.yaml", "state: executing\n")
    repo.write(f"{folder}/execution-plan.json", json.dumps(plan | {"hash": f"sha256:{plan_hash}"}))
    # The file's name is the wave's id in base64.
    repair = {"status": "repairing", "failures": lists["failures"]}
    repo.write(f"{folder}/plans/r1-{plan_hash}/repair-state/b25l.json", json.dumps(repair))
    [problem] = repo.problems("error")
    assert f"`{key}` is not a list" in problem
