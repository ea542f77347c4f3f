import pytest
from gatedeck.domain.model.metrics import assess
from gatedeck.domain.system.process import last_number
from repo import Repo


def metric(repo, fields, value="50"):
    return repo.write("value", f"{value}\n").mission(f"gates: {{m: {{measure: cat value, {fields}}}}}")


@pytest.mark.parametrize(
    ("spec", "before", "value", "ok"),
    [
        ({"min": 80}, None, 80, True),
        ({"min": 80}, None, 79.9, False),
        ({"max": 0}, None, 1, False),
        ({"min": 80, "target": 95}, 70, 85, True),
        ({"min": 80, "target": 95, "enforce_target": True}, 70, 85, False),
        ({"target": 300, "max": 400, "enforce_target": True}, 0, 120, True),
        ({"target": 300, "max": 400, "enforce_target": True}, 0, 5000, False),
        ({"target": 90, "max": 100, "enforce_target": True}, None, 95, True),
        ({"target": 0}, None, 0, True),
        ({"target": 0}, None, 57, None),
        ({"target": 0}, 60, 57, False),
        ({"target": 80}, 80, 95, None),
        ({"target": 80}, 10, 95, True),
        ({"target": 80, "better": "lower"}, 10, 95, False),
        ({"target": 5, "builtin": "files_changed"}, None, 6, False),
    ],
)
def test_bounds_bind_and_a_direction_is_not_guessed(spec, before, value, ok):
    assert assess(spec, value, before, [] if before is None else [before]).ok is ok


@pytest.mark.parametrize(
    ("output", "number"),
    [
        ("TOTAL 120 9 92.5%", 92.5),
        ("-3", -3),
        ("1e3", 1000),
        ("12\ndone", None),
        ("1,5", None),
        ("v1.2.3", None),
        ("", None),
        ("nan", None),
    ],
)
def test_the_last_number_is_read_or_none(output, number):
    assert last_number(output) == number


def test_a_measured_metric_is_run_and_takes_no_typed_value(repo):
    assert (metric(repo, "min: 80")("run").code, repo.gate("m")["reason"]) == (1, "50, below min 80")
    assert "only a run" in repo("evidence", "m", "--value", "99").err
    repo.write("value", "85").ok("run")
    assert (repo.gate("m")["value"], repo.gate("m")["self_reported"]) == (85, False)


@pytest.mark.parametrize("command", ["echo 99; false", "echo none", "echo 99 >&2"])
def test_a_measurement_needs_exit_zero_and_a_number_on_stdout(repo, command):
    assert repo.files("f").mission(f"gates: {{m: {{measure: '{command}', min: 1}}}}")("run").code == 1
    assert repo.state("m") == "failed"


def test_a_baseline_is_frozen_and_a_reset_is_on_the_record(repo):
    metric(repo, "target: 10").ok("baseline")
    assert "--reset" in repo.write("value", "8")("baseline").err
    repo.ok("run")
    assert repo.gate("m")["reason"] == "50 → 8 (target 10)"
    repo.ok("baseline", "--reset")
    assert "baseline reset to 8" in repo("history").out
    assert "8 (reset)" in repo("report").out


def test_a_target_with_no_known_direction_goes_to_a_human(repo):
    assert metric(repo, "target: 10")("run").code == 1
    assert (repo.state("m"), repo.gate("m")["waiting_on"]) == ("pending", "human")
    repo.ok("accept-risk", "m", "--reason", "Higher is better", "--confirm")
    repo.ok("check")


def test_built_ins_count_this_works_changes_since_its_start(repo):
    names = ("files_changed", "lines_added", "lines_removed")
    counts = ", ".join(f"{name}: {{measure: {name}, max: 3}}" for name in names)
    repo.mission(f"""
        gates: {{total: {{sum: lines_added, max: 4}}, everything: {{measure: lines_changed, max: 9}}}}
        sub_missions:
          a: {{allowed_paths: [a/**], gates: {{{counts}}}}}
          b: {{allowed_paths: [b/**], gates: {{{counts}}}}}
    """).write("a/old", "1\n2\n").commit().write("a/dirt", "1\n2\n3\n4\n")
    repo.ok("start", "a")
    repo.ok("start", "b")
    repo.write("a/old", "1\nnew\n").commit().write("a/dirt", "1\n2\n3\n4\n5\n").write("b/new", "1\n2\n3\n4\n")
    assert [repo.gate(f"a/{name}")["value"] for name in names] == [2, 2, 1]
    assert [repo.state(f"b/{name}") for name in names] == ["passed", "failed", "passed"]
    assert (repo.gate("total")["value"], repo.state("total"), repo.gate("everything")["value"]) == (6, "failed", 7)
    repo.ok("complete", "a")
    assert repo.write("a/later", "1\n" * 9).gate("a/lines_added")["value"] == 11


def test_taking_a_baseline_again_does_not_turn_a_target_round(repo):
    repo.write("n", "10").mission("gates: {m: {measure: cat n, target: 20}}").ok("baseline")
    assert repo("run").code == 1
    repo.write("n", "30").ok("baseline", "--reset")
    repo.write("n", "10")("run")
    assert (repo.state("m"), repo.gate("m")["waiting_on"]) == ("pending", "human")


@pytest.mark.parametrize(
    ("printed", "value"),
    [
        ("1m2.5s", None),
        ("2.5M", None),
        ("120KB", None),
        ("3/10", None),
        ("1:30", None),
        ("3 / 10", None),
        ("1m 2s", None),
        ("p95:120", 120),
        ("12ms", 12),
        ("p95=7", 7),
        ("total: 81%", 81),
        ("2 of 3 files", 3),
        ("1e3", 1000),
    ],
)
def test_a_number_that_could_be_read_two_ways_is_not_read(printed, value):
    assert last_number(printed) == value


@pytest.mark.parametrize("folder", ["", "svc/"])
def test_an_attribute_hides_no_lines_from_a_count_or_a_reviewer(repo, folder):
    repo.write(".gitattributes", "* -diff\n").write(f"{folder}.gitattributes", "* binary\n")
    work = Repo(repo / folder).mission("review: true\ngates: {size: {measure: lines_added, max: 5}}")
    repo.commit()
    work.ok("start")
    assert work.write("x.lock", "hidden\n" * 100).gate("size")["value"] == 100
    assert "diff x.lock" in (shown := work("why", "review").out)
    assert "+hidden" in shown
