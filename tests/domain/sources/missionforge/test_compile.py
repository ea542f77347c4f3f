"""MissionForge's files, opened in place, with the right result where MissionForge gives a wrong one."""

import json

import pytest
import yaml
from repo import Repo

HOME = ".missionforge/missions/MF-001"
PARENT, A = f"{HOME}/mission.yaml", f"{HOME}/sub-missions/MF-001-A.yaml"
SUB = "MF-001-A"


def sub(repo, letter, more="", paths='["src/**", ".missionforge/**"]', nested=False):
    file = f"{HOME}/sub-missions/MF-001-{letter}" + ("/sub-mission.yaml" if nested else ".yaml")
    return repo.write(file, f"id: MF-001-{letter}\nparent: MF-001\ntitle: t\ngoal: g\nallowed_paths: {paths}\n{more}\n")


def lay_out(repo):
    parent = 'id: MF-001\ngoal: g\nforbidden_paths: ["core/**", "*.secret"]\ntest_command: "true"\nsub_missions: [MF-001-A]\n'
    return sub(repo.files("src/a.py", "core/k.py", "other/o.py").write(PARENT, parent), "A")


@pytest.fixture
def forge(repo):
    return lay_out(repo).commit()


def begin(repo, more="", **options):
    sub(repo, "A", more, **options).commit().ok("start", SUB)
    return repo


def verdict(repo, letter="A", status="PASSED", files=(), exit_code=0, metrics=(), about=None):
    test = {"command": "true", "exit_code": exit_code, "passed": True}
    evidence = {"files_changed": list(files), "test_results": test}
    body = {
        "sub_mission_id": about or f"MF-001-{letter}",
        "status": status,
        "deterministic_evidence": evidence,
        "metrics": list(metrics),
    }
    return repo.write(f"{HOME}/sub-missions/MF-001-{letter}/validation.json", json.dumps(body))


@pytest.mark.parametrize(
    ("stray", "path"),
    [
        pytest.param(lambda repo: repo.write("core/k.py", "2").commit(), "core/k.py", id="committed"),
        pytest.param(lambda repo: repo.git("mv", "core/k.py", "src/k.py"), "core/k.py", id="renamed"),
        pytest.param(lambda repo: repo.write("src/new/a.secret"), "src/new/a.secret", id="in a new folder"),
        pytest.param(
            lambda repo: repo.write(".git/info/exclude", "*.secret").write("a.secret"), "a.secret", id="ignored"
        ),
        pytest.param(lambda repo: repo.write("core/a b.py"), "core/a b.py", id="with a space"),
    ],
)
def test_a_forbidden_change_is_caught(forge, stray, path):
    stray(begin(forge, paths='["*"]'))
    assert forge("complete", SUB).code == forge("complete", "MF-001").code == 1
    assert forge.gate(f"{SUB}/scope")["changed"] == forge.gate("MF-001/scope")["changed"] == [path]
    assert f"forbidden: {path}" in forge("report").out
    assert f"forbidden: {path}" in forge("check").out


def test_outside_git_it_says_so(tmp_path):
    result = lay_out(Repo(tmp_path))("check", "--json")
    assert result.code == 2
    assert "git init" in result.json["problems"][0]["message"]


def test_what_the_test_command_writes_is_judged_too(forge):
    begin(forge, "test_command: touch core/new.py")
    assert forge("complete", SUB).code == forge("complete", SUB).code == 1
    assert forge.gate(f"{SUB}/scope")["changed"] == ["core/new.py"]


def test_widening_ones_own_fence_needs_a_human(forge):
    sub(begin(forge).write("other/n.py"), "A", paths='["*"]')
    assert "allowed_paths changed after work started" in forge("complete", SUB).err


def test_no_key_vanishes(forge):
    assert begin(forge, "forbidden_paths: [src/x.py]").write("src/x.py").state(f"{SUB}/scope") == "failed"
    first, second = sub(forge, "A", 'test_cmd: "false"\ndepends: [MF-001-B]').problems("error")
    assert "'test_command'" in first
    assert "'depends_on'" in second


def test_work_that_changed_nothing_is_shown_as_such(forge):
    assert "0 files changed" in begin(forge).ok("complete", SUB).out
    assert forge.subs()[SUB]["reason"] == "it changed no file"


@pytest.mark.parametrize(
    "command", ["echo building && false", "nosuchcmd", "./timeout_tests.sh", r"printf '\377'; false"]
)
def test_a_failing_test_fails_and_exits_1(forge, command):
    result = begin(forge, f"test_command: {command}")("complete", SUB)
    assert (result.code, forge.state(f"{SUB}/test")) == (1, "failed")
    assert "timed out" not in result.text


def test_a_sub_mission_inherits_its_parents_test(forge):
    assert forge.replace(PARENT, '"true"', '"false"')("complete", SUB).code == 1


@pytest.mark.parametrize(
    ("limits", "before", "value", "state"),
    [
        ("target: 90, max: 100", None, 9999, "failed"),
        ("target: 300, max: 400", 0, 5000, "failed"),
        ("target: 300, max: 400", 0, 120, "passed"),
        ("target: 0", None, 57, "pending"),
        ("target: 80", 80, 95, "pending"),
        ("target: 80, min: 60", 80, 95, "passed"),
        ("min: 1", None, 2, "passed"),
        ("min: 1, target: 3", 0, 1, "failed"),
        ("target: true", "false", "true", "passed"),
        ("target: true", "false", "false", "failed"),
    ],
)
def test_a_typed_value_is_held_to_its_limits_and_labelled(forge, limits, before, value, state):
    begin(forge, f"metrics: {{n: {{{limits}}}}}")
    if before is not None:
        forge.ok("baseline", SUB, "--value", f"n={before}")
        assert forge("baseline", SUB, "--value", "n=7").code == 1
    forge("evidence", "n", "--value", value)
    assert (forge.state("n"), forge.gate("n")["self_reported"]) == (state, True)
    for command in ("status", "report", "history"):
        assert "self-reported" in forge(command).out
    assert forge.write("src/a.py", "later").state("n") == "stale"


def test_without_metrics_baseline_says_so(forge):
    assert "no metric" in forge("baseline", SUB).err


def test_aggregates_are_computed(forge):
    aggregates = "aggregate_metrics: {total_files_changed: {max: 1}, total_bugs: {max: 4}, cover: {min: 80}}\n"
    forge.replace(PARENT, "sub_missions", aggregates + "sub_missions")
    metrics = "metrics: {bugs: {max: 3}, cover: {min: 0}}"
    begin(sub(forge, "B", metrics, nested=True), metrics).files("src/1", "src/2", "src/3")
    assert (forge.gate("total_files_changed")["value"], forge.state("total_files_changed")) == (3, "failed")
    assert forge("evidence", "total_files_changed", "--value", "1").code == 1
    assert forge.state("total_bugs") == "pending"
    for letter, cover in (("A", 90), ("B", 50)):
        forge.ok("evidence", f"MF-001-{letter}/bugs", "--value", 3)
        forge.ok("evidence", f"MF-001-{letter}/cover", "--value", cover)
    assert (forge.gate("total_bugs")["value"], forge.state("total_bugs")) == (6, "failed")
    assert forge.state("MF-001/cover") == "pending"
    forge.ok("evidence", "MF-001-B/cover", "--value", 85)
    assert (forge.gate("MF-001/cover")["value"], forge.state("MF-001/cover")) == (85, "passed")


def test_a_recorded_pass_is_done_with_recheck_and_passes_no_gate(forge):
    verdict(sub(forge, "B", "depends_on: [MF-001-A]"))
    assert forge.progress() == {SUB: "done, recheck", "MF-001-B": "ready"}
    assert (forge.state(f"{SUB}/test"), forge("check", SUB).code) == ("unconfirmed", 1)
    assert forge("evidence", f"{SUB}/test", "--adopt").code == 1
    forge.replace(PARENT, '"true"', '"false"')("run", SUB)
    assert forge.progress() == {SUB: "ready", "MF-001-B": "blocked"}


@pytest.mark.parametrize(
    "flaw", [{"exit_code": 1}, {"files": ["core/k.py"]}, {"status": "FAILED"}, {"status": "BLOCKED"}]
)
def test_a_verdict_that_fails_or_contradicts_itself_is_not_done(forge, flaw):
    assert verdict(forge, **flaw).progress() == {SUB: "active"}


def test_an_older_verdict_with_failed_tests_is_not_done(forge):
    forge.write(f"{HOME}/sub-missions/{SUB}.validation.json", '{"passed": true, "metrics": {"tests_passed": false}}')
    assert forge.progress() == {SUB: "active"}
    assert "Not done" in forge("report").out


def test_a_copied_or_damaged_verdict_is_an_error(forge):
    assert "about MF-001-Z" in verdict(forge, about="MF-001-Z").problems("error")[0]
    forge.write(f"{HOME}/sub-missions/{SUB}/validation.json", "{")
    assert (forge("next").code, forge("next", "--json").json["ready"], forge("start", SUB).code) == (2, [], 2)


def test_todo_files_count_for_nothing(forge):
    verdict(forge)
    (forge / f"{HOME}/sub-missions/{SUB}/validation.json").rename(
        forge / f"{HOME}/sub-missions/{SUB}/validation.todo.json"
    )
    assert forge.progress() == {SUB: "ready"}


def test_a_pass_does_not_outlive_the_files(forge):
    begin(forge, "test_command: test -f src/a.py").ok("run")
    assert forge.write("core/k.py", "2")("complete", SUB).code == 1
    forge.git("restore", "core")
    forge.ok("complete", "MF-001")
    forge.write(f"{HOME}/validation.json", '{"mission_id": "MF-001", "status": "PASSED"}')
    (forge / "src/a.py").unlink()
    assert (forge.progress(), forge("check").code) == ({SUB: "done, recheck"}, 1)
    assert forge.write("core/n.py")("complete", "MF-001").code == 1


def test_every_definition_counts_whatever_the_parent_lists(forge):
    forge.replace(PARENT, "[MF-001-A]", "[]").ok("complete", SUB)
    sub(forge, "B", 'test_command: "false"')
    assert (forge("next", "--json").json["ready"], forge("complete", "MF-001").code) == (["MF-001-B"], 1)


def test_order_is_enforced(forge):
    assert "blocked by MF-001-A" in sub(forge, "B", "depends_on: [MF-001-A]")("complete", "B").err


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda repo: sub(repo, "A", paths="[core/**]"), "which is forbidden"),
        (lambda repo: sub(repo, "A", "depends_on: [MF-001-A]"), "cycle among MF-001-A"),
        (lambda repo: sub(repo, "A", "depends_on: [MF-001-Q]"), "not defined"),
        (lambda repo: sub(repo, "A", nested=True), "the same sub-mission"),
        (lambda repo: repo.replace(A, "id: MF-001-A", "id: MF-001-B"), "differs from its file"),
        (lambda repo: repo.replace(A, "parent: MF-001", "parent: MF-002"), "does not belong"),
        (lambda repo: repo.replace(PARENT, "id: MF-001", "id: MF-002"), "differs from its folder"),
        (lambda repo: (repo / A).unlink(), "has no definition"),
        (lambda repo: sub(repo, "A", "metrics: {n: {min: 2, max: 1}}"), "`min` above `max`"),
    ],
)
def test_validate_and_plan_both_find_a_bad_definition(forge, make, said):
    make(forge)
    assert any(said in error for error in forge.problems("error"))
    assert said in forge("plan").err
    assert forge("plan").code == 2


def test_honest_work_is_not_blocked(forge):
    sub(forge, "B", paths="[other/**]")
    begin(forge, paths="[src/**]").ok("start", "B")
    forge.write("src/a.py", "unstaged").files("src/new/n.py", "src/a b.py", "src/é.py", f"{HOME}/report.md").write(
        "other/o.py", "B's"
    )
    assert (forge.progress()[SUB], forge("complete", SUB).code, forge("complete", SUB).code) == ("active", 0, 0)


def test_a_workspace_in_a_subfolder(repo):
    inner = lay_out(Repo(repo / "app"))
    repo.commit()
    Repo(inner / HOME).ok("start", SUB)
    inner.write("src/n.py").ok("complete", SUB)


def test_its_patterns_keep_their_own_meaning(forge):
    assert begin(forge, paths="[src/*]").files("src/b.py", "src/deep/c.py").gate(f"{SUB}/scope")["changed"] == [
        "src/deep/c.py"
    ]


def test_a_suffixed_mission_can_have_children(repo):
    repo.files("a").write(".missionforge/missions/FG-042A/mission.yaml", "id: FG-042A\ngoal: g\ntest_command: ls\n")
    assert repo.ok("add", "First part", "--allow", "a", "--json").json["id"] == "FG-042A-A"
    assert repo.ok("validate", "--strict")
    assert repo.progress() == {"FG-042A-A": "ready"}


def test_its_files_are_never_written(forge):
    verdict(forge, status="FAILED").write(f"{HOME}/report.md", "my notes").write(f"{HOME}/plan.yaml", "# mine").commit()
    for words in (
        ["plan"],
        ["plan", "--format", "missionforge"],
        ["report"],
        ["start", SUB],
        ["complete", "MF-001"],
        ["init"],
    ):
        forge.ok(*words) if words != ["report"] else forge(*words)
    assert forge("report", "-o", f"{HOME}/report.md").code == 1
    assert forge.git("status", "--porcelain", ".missionforge") == ""


def test_brackets_stay_text_and_committed_work_is_reported(forge):
    forge.replace(PARENT, "goal: g", "goal: serve [/api] and [id] routes")
    begin(forge).write("src/a.py", "2").commit().write("src/new.py").ok("complete", "MF-001")
    assert "serve [/api] and [id] routes" in forge("status").out
    report = forge.ok("report").out
    assert r"serve \[/api\] and \[id\] routes" in report
    assert f"| {SUB} | src/a.py | modified |" in report
    assert f"| {SUB} | src/new.py | added |" in report


def test_mf_014(corpus):
    repo = corpus("missionforge").files("LICENSE").commit()
    assert list(repo.progress().values()) == ["done, recheck"] * 3 + ["ready"]
    assert [sub["level"] for sub in repo.subs().values()] == [0, 1, 2, 3]
    assert repo.gate("MF-014-A/lines_added")["reason"] == "584, above max 400; self-reported to MissionForge"
    plan = yaml.safe_load(repo.ok("plan", "--format", "missionforge").out)
    assert sum(map(len, plan["dependency_graph"].values())) == 5
    assert [pair["sub_mission_a"][-1] + pair["sub_mission_b"][-1] for pair in plan["path_overlaps"]] == [
        "AB",
        "AC",
        "BC",
        "BD",
        "CD",
    ]
    assert (repo("validate").code, repo("next").code, repo("check").code) == (0, 0, 1)


def test_the_shop(corpus):
    repo = corpus("missionforge-shop").files("LICENSE").commit()
    assert list(repo.progress().values()) == ["done, recheck", "done, recheck", "active", "blocked", "blocked"]
    assert (repo.subs()["SHOP-001-C"]["reason"], repo.state("billing_tests")) == ("FAILED in MissionForge", "failed")
    [plan] = repo.ok("plan", "--json").json["missions"]
    assert ["".join(sub[-1] for sub in level) for level in plan["levels"]] == ["A", "BC", "D", "E"]
    assert [(pair["first"][-1], pair["second"][-1]) for pair in plan["overlaps"]] == [("B", "D")]
    assert repo("next").code == 1
    assert "2/5 done" in repo("next").out
