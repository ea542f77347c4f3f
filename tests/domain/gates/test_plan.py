import pytest

PLAN = """
protected_paths: [Makefile, conftest.py]
forbidden_paths: [secret/**]
gates:
  tests: {run: test -f Makefile}
sub_missions:
  a: {allowed_paths: [a/**], gates: {unit: {run: ls a}}}
  b: {allowed_paths: [b/**], depends_on: [a], gates: {unit: {run: ls b}}}
  c: {allowed_paths: [c/**], gates: {unit: {run: ls c}}}
"""
ASKS = "approvals: [{gate: plan, approver: human}]"


@pytest.fixture
def unasked(repo):
    return repo.mission(PLAN).write("Makefile", "test: ; pytest\n").files("a/1", "b/1", "c/1").commit()


@pytest.fixture
def approved(unasked):
    return unasked.mission(ASKS + PLAN).commit().approve()


@pytest.fixture
def started(unasked):
    unasked.ok("start", "a")
    return unasked


WEAKENINGS = {
    "command": lambda repo: repo.replace("mission.yaml", "test -f Makefile", '"true"'),
    "scope of a gate": lambda repo: repo.replace("mission.yaml", "run: ls a", "run: ls a, paths: [c/**]"),
    "gate removed": lambda repo: repo.replace("mission.yaml", ", gates: {unit: {run: ls a}}", ""),
    "fence": lambda repo: repo.replace("mission.yaml", "[a/**]", '["**"]'),
    "forbidden paths": lambda repo: repo.replace("mission.yaml", "  forbidden_paths: [secret/**]\n", ""),
    "shared paths": lambda repo: repo.replace("mission.yaml", "  gates:\n", '  shared_paths: ["**"]\n  gates:\n'),
    "protection removed": lambda repo: repo.replace("mission.yaml", "[Makefile, ", "["),
    "protected file": lambda repo: repo.write("Makefile", "test: ; true\n"),
    "new protected file": lambda repo: repo.write("a/conftest.py"),
}


@pytest.mark.parametrize("weakening", WEAKENINGS)
@pytest.mark.parametrize(("situation", "state"), [("approved", "stale"), ("started", "pending")])
def test_moved_goalposts_need_a_human(request, situation, state, weakening):
    repo = request.getfixturevalue(situation)
    WEAKENINGS[weakening](repo)
    assert (repo.state("plan"), repo.gate("plan")["waiting_on"]) == (state, "human")
    repo.commit()
    # In a clone, a protected file that the default branch has is the work's only if the work was started.
    if situation == "started" or "protected file" not in weakening:
        assert repo.clone().state("plan") == state
    assert "waits for its plan" in repo("complete", "a").err
    assert repo.approve().state("plan") == "passed"


def test_start_and_complete_refuse_until_it_is_approved(unasked):
    unasked.mission(ASKS + PLAN)
    assert [unasked(*words).code for words in (("start", "a"), ("complete", "a"), ("next",))] == [1, 1, 1]
    unasked.approve().ok("start", "a")


def test_comments_line_ends_and_layout_do_not_void_it(approved):
    approved.replace("mission.yaml", "{run: test -f Makefile}", "# why\n      run: 'test -f Makefile'")
    assert approved.replace("mission.yaml", "\n", "\r\n").state("plan") == "passed"


def test_a_reworded_goal_voids_an_approval(approved):
    assert (
        approved.replace("mission.yaml", "Its goal", "Less").gate("plan")["reason"] == "goal changed since its approval"
    )


def test_deleting_approvals_does_not_remove_the_gate(approved):
    assert approved.mission(PLAN).state("plan") == "passed"
    assert WEAKENINGS["command"](approved).state("plan") == "stale"


def test_a_plan_is_free_to_change_until_it_is_committed_or_started(repo):
    repo.write("Makefile").commit().mission(PLAN)("run")
    assert "M/plan" not in WEAKENINGS["command"](repo).gates()
    assert WEAKENINGS["fence"](repo.commit()).state("plan") == "pending"


def test_after_a_start_prose_and_additions_are_free(started):
    started.replace("mission.yaml", "Its goal", "A better goal")
    started.replace("mission.yaml", "  gates:\n", "  gates:\n    lint: {run: 'false'}\n")
    started.ok("add", "d", "--allow", "d/**", "--test", "ls")
    assert "M/plan" not in started.gates()


def test_a_gate_that_was_added_and_run_cannot_be_dropped_unseen(started):
    started.replace("mission.yaml", "  gates:\n", "  gates:\n    lint: {run: 'false'}\n")("run")
    assert started.mission(PLAN).gate("plan")["reason"] == "gate lint removed after work started"


def test_undoing_the_weakening_removes_the_gate(started):
    assert "M/plan" in WEAKENINGS["fence"](started).gates()
    assert "M/plan" not in started.mission(PLAN).gates()


def test_an_amendment_holds_up_only_what_it_changes_and_its_dependants(approved):
    approved.ok("complete", "a")
    approved.replace("mission.yaml", "ls a", "ls -l a")
    assert approved("next", "--json").json["ready"] == ["M/c"]
    assert "waits for its plan" in approved("start", "b").err
    approved.ok("complete", "c")
    assert (approved("check", "c").code, approved("complete", "M").code) == (0, 1)


def test_why_shows_the_diff_even_of_content_that_was_never_committed(unasked):
    unasked.write("Makefile", "test: ; pytest -x\n").approve()
    WEAKENINGS["command"](unasked.write("Makefile", "test: ; true\n"))
    shown = unasked("why", "plan").out
    for line in ("-test: ; pytest -x", "+test: ; true", "-run: test -f Makefile", "+run: true"):
        assert line in shown


def test_a_rejection_stands_until_a_human_approves(approved):
    approved.ok("reject", "M", "--reason", "Too wide", "--confirm")
    assert (approved.state("plan"), approved.gate("plan")["reason"]) == ("failed", "Reviewer rejected it: Too wide")
    assert approved.mission(PLAN).replace("mission.yaml", "Its goal", "Reworded").state("plan") == "stale"
    assert approved.approve().state("plan") == "passed"


def test_a_protected_file_that_arrives_from_the_default_branch_voids_nothing(approved):
    approved.commit().switch("-c", "work").write("a/1", "work").commit()
    approved.switch("main").write("Makefile", "test: ; pytest -q\n").commit()
    approved.switch("work").git("merge", "-q", "--no-edit", "main")
    assert approved.state("plan") == "passed"
    assert approved.write("Makefile", "test: ; true\n").state("plan") == "stale"


def test_committing_a_protected_file_on_the_default_branch_does_not_excuse_it(approved):
    approved.write("Makefile", "test: ; true\n").commit()
    assert approved.state("plan") == "stale"
    assert approved.switch("-c", "later").write("a/2").commit().state("plan") == "stale"


@pytest.mark.parametrize("how", ["rename", "delete"])
def test_abandoning_a_started_mission_is_a_humans_decision(started, how):
    started.write(".mission/missions/other.yaml", "mission: {title: t, goal: g, gates: {f: {file: Makefile}}}")
    if how == "delete":
        (started / "mission.yaml").unlink()
    else:
        started.mission("gates: {f: {file: Makefile}}", id="N")
    assert (started("check").code, started.gate("M/plan")["waiting_on"]) == (1, "human")
    started.approve().ok("check")


@pytest.mark.parametrize("situation", ["approved", "started"])
def test_git_clean_does_not_free_the_goalposts(request, situation):
    repo = request.getfixturevalue(situation).switch("-c", "work")
    repo("run")
    WEAKENINGS["command"](repo.mission(PLAN)).git("clean", "-qfd")
    assert repo.gate("plan")["waiting_on"] == "human"
