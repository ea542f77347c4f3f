import datetime

import pytest
from gatedeck.domain.vendors.registry import agent_variables
from repo import at_a_terminal

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(40)
MISSION = """
approvals: [{gate: plan, approver: human}]
gates:
  tests: {run: test -f wanted}
  layout: {judge: human, ask: "Readable?"}
  layering: {judge: agent, ask: "Layered?"}
  picture: {judge: agent, assets: [image]}
"""
DECISIONS = [
    ("approve", "M", "--confirm"),
    ("approve", "layout", "--confirm"),
    ("reject", "M", "--reason", "No", "--confirm"),
    ("accept-risk", "tests", "--reason", "Later", "--confirm"),
    ("evidence", "layout", "--text", "Fine", "--confirm"),
]


@pytest.fixture
def shop(repo):
    return repo.mission(MISSION).files("a.py").commit()


@pytest.mark.parametrize("words", DECISIONS)
def test_an_agents_shell_is_refused_and_told_how_a_human_does_it(shop, monkeypatch, words):
    for variable in agent_variables():
        with monkeypatch.context() as patch:
            patch.setenv(variable, "1")
            result = shop(*words)
        assert result.code == 1
        assert variable in result.err
        assert "dashboard" in result.err
    assert shop.records() == []
    shop.ok(*words)


def test_without_a_terminal_it_takes_confirm(shop):
    assert "--confirm" in shop("approve", "M").err
    assert shop("accept-risk", "tests", "--confirm").code == 2
    assert shop.records() == []


def test_the_record_says_who_when_why_and_how(shop):
    [event] = shop.approve()("history", "--json").json["events"]
    assert (event["actor"], event["reason"], event["channel"], event["role"]) == (
        "Reviewer",
        "Read it",
        "command",
        "human",
    )
    assert datetime.datetime.fromisoformat(event["time"]).tzinfo


@pytest.mark.parametrize("words", DECISIONS)
def test_a_mission_can_let_an_agent_relay_and_the_record_says_so(shop, monkeypatch, words):
    monkeypatch.setenv("CODEX_THREAD_ID", "t")
    assert "relayed by codex" in shop.mission("relay_decisions: true" + MISSION).ok(*words).out
    assert shop("history", "--json").json["events"][0]["channel"] == "relay"


def test_an_agent_cannot_grant_itself_the_relay(shop, monkeypatch):
    shop.approve().mission("relay_decisions: true" + MISSION)
    monkeypatch.setenv("CLAUDECODE", "1")
    assert shop("approve", "M", "--confirm").code == 1


def test_a_human_with_an_inherited_variable_decides_at_the_prompt(shop, monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    code, screen = at_a_terminal(shop, ["approve", "M"], ("[y/N]", "y"))
    assert code == 0
    assert "run: test -f wanted" in screen
    event = shop("history", "--json").json["events"][0]
    assert (event["actor"], event["channel"], event["agent"]) == ("Reviewer", "prompt", "claude")
    assert at_a_terminal(shop, ["evidence", "layout", "--text", "Fine"], ("[y/N]", "y"))[0] == 0
    assert at_a_terminal(shop, ["accept-risk", "tests"], ("[y/N]", "y"), ("Why?", "Later"))[0] == 0
    assert (shop.state("layout"), shop.state("tests")) == ("passed", "accepted-risk")


def test_the_prompt_cancels_by_default(shop):
    assert at_a_terminal(shop, ["approve"], ("[y/N]", ""))[0] == 1
    assert shop.records() == []


def test_a_decision_covers_only_what_the_prompt_showed(shop):
    def swap_then_agree():
        shop.replace("mission.yaml", "test -f wanted", "'true'")
        return "y"

    assert at_a_terminal(shop, ["approve"], ("[y/N]", swap_then_agree))[0] == 1
    assert shop.state("plan") == "pending"


def test_an_accepted_risk_is_met_but_never_passed_and_lasts_for_this_content(shop):
    shop("run")
    shop.ok("accept-risk", "tests", "--reason", "Later", "--confirm")
    assert shop.state("tests") == "accepted-risk"
    assert "Later" in shop.ok("check", "tests").out
    assert shop("check", "tests", "--strict").code == 1
    assert shop.write("a.py", "changed").state("tests") == "stale"


def test_a_dated_risk_covers_any_content_until_its_day_is_over(shop, monkeypatch):
    today = datetime.date.today()
    assert "in the past" in shop("accept-risk", "tests", "--reason", "r", "--until", "2001-01-01", "--confirm").err
    shop.ok("accept-risk", "tests", "--reason", "Later", "--until", today + datetime.timedelta(1), "--confirm")
    assert shop.write("a.py", "changed").state("tests") == "accepted-risk"
    monkeypatch.setattr("gatedeck.domain.git.checkout.Checkout.today", str(today + datetime.timedelta(2)))
    assert shop.state("tests") == "pending"


def test_rejecting_withdraws_an_accepted_risk(shop):
    shop.ok("accept-risk", "tests", "--reason", "Later", "--confirm")
    shop.commit().ok("reject", "tests", "--reason", "No longer", "--confirm")
    shop.git("clean", "-qfd")
    assert shop.state("tests") == "pending"


@pytest.mark.parametrize(
    "words",
    [
        ("evidence", "tests", "--text", "12 passed"),
        ("evidence", "tests", "--value", "0"),
        ("approve", "tests", "--confirm"),
    ],
)
def test_only_a_run_passes_a_command_gate(shop, words):
    assert (shop(*words).code, shop.state("tests")) == (1, "pending")


def test_the_plan_is_approved_and_cannot_be_risked(shop):
    assert "gatedeck approve M" in shop("accept-risk", "plan", "--reason", "r", "--confirm").err


def test_an_agent_answers_its_own_judgment_but_does_not_overrule_a_human(shop, monkeypatch):
    shop.ok("evidence", "layering", "--text", "A route imports the database", "--fail")
    monkeypatch.setenv("GEMINI_CLI", "1")
    assert "change the work" in shop("evidence", "layering", "--text", "It is fine").err
    shop.write("a.py", "mended").ok("evidence", "layering", "--text", "Mended")
    assert shop.gate("layering")["reason"] == "gemini: Mended"


def test_evidence_needs_text_and_assets_of_the_right_content(shop, tmp_path):
    (tmp_path / "fake.png").write_text("not a picture")
    (tmp_path / "shot").write_bytes(PNG)
    assert shop("evidence", "layering", "--text", " ").code == 2
    assert shop("evidence", "picture", "--text", "See").code == 1
    assert shop("evidence", "picture", "--text", "See", "--asset", tmp_path / "fake.png").code == 1
    assert shop("evidence", "picture", "--text", "See", "--asset", tmp_path / "none").code == 2
    shop.ok("evidence", "picture", "--text", "See", "--asset", tmp_path / "shot")
    assert [path.read_bytes() for path in (shop / ".mission/assets").iterdir()] == [PNG]


@pytest.mark.parametrize("how", [("merge", "--no-edit"), ("rebase",)])
def test_commits_from_the_default_branch_void_runs_but_no_human_decision(shop, how):
    shop.replace("mission.yaml", "  gates:\n", "  gates:\n    lint: {run: ls}\n").commit()
    shop.switch("-c", "work").approve().ok("start")
    shop.write("feature.py")("run")
    shop.ok("evidence", "layout", "--text", "Fine")
    shop.ok("accept-risk", "tests", "--reason", "Later", "--confirm")
    shop.commit().switch("main").write("theirs.py").commit()
    shop.switch("work").git(*how, "main")
    assert [shop.state(name) for name in ("layout", "tests", "lint")] == ["passed", "accepted-risk", "stale"]
    assert shop.clone().state("layout") == "passed"
    shop.write("feature.py", "more")
    assert [shop.state(name) for name in ("layout", "tests")] == ["stale", "stale"]


def test_a_judgment_holds_in_a_clone_that_lacks_the_commit_from_before_a_rebase(shop):
    shop.switch("-c", "work").write("early.py").commit().approve().ok("start")
    shop.write("feature.py").ok("evidence", "layout", "--text", "Fine")
    shop.commit().switch("main").write("theirs.py").commit()
    shop.switch("work").git("rebase", "main")
    clone = shop.clone()
    assert (clone.state("layout"), clone.write("feature.py", "more").state("layout")) == ("passed", "stale")


def test_a_judgment_covers_an_agents_edits_from_before_its_start_too(shop, monkeypatch):
    shop.approve().write("a.py", "written early")
    monkeypatch.setenv("CLAUDECODE", "1")
    shop.ok("start")
    monkeypatch.delenv("CLAUDECODE")
    shop.ok("evidence", "layout", "--text", "Fine")
    shop.git("restore", "a.py")
    assert shop.state("layout") == "stale"
