"""What users stored with commit bef63c4 opens as it did there. `format_1/write.sh` wrote these workspaces."""

import json
import shutil
from pathlib import Path

import pytest
from gatedeck.domain import api
from released import restore, summary
from repo import Repo

STORED = Path(__file__).with_name("format_1")
KINDS_OF_RECORD = """run evidence approval rejection accepted-risk withdrawal start release completion reopening goalposts
baseline review choice sync checkpoint isolation closing ruling stamp"""
API_NAMES = """Workspace Actor Board MissionStatus SubStatus GateStatus Problem Record Event Room Agent Need NewSubMission
RunOptions RunReport Outcome Completion GatedeckError RefusedError validate history look_around needs init add bind export
plan_installation install start start_direct claim_next release isolate checkpoint baseline run give_evidence review sync
verify complete finish approve reject accept_risk rule_on decide edit_draft record snapshot backfill_commits prune ask
answer pause"""
API_ATTRIBUTES = {
    "Workspace": "open board",
    "Board": "done missions gates unmet problems errors gate as_json",
    "MissionStatus": "id state recheck claim sub_missions",
    "SubStatus": "id state recheck claim blocked_by",
    "GateStatus": "id state reason waiting_on changed next flaky was_redefined value record met bindings",
    "Problem": "severity file line message remedy",
    "Record": "kind subject binding sequence supersedes time actor data",
    "RunOptions": "force jobs shard listener cancel",
    "RunReport": "outcomes board",
    "Completion": "record board",
}
needs_ssh = pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="ssh-keygen is not installed")


@pytest.fixture
def shop(tmp_path):
    return Repo(restore(STORED / "shop.fast-export", tmp_path / "shop").root)


def comparable(found):
    """Leaves out the range of a review that nobody has given. No record rests on it, and it follows the base.

    It leaves out the integrity gate too, which the release did not have.
    """
    found = found | {
        key: {gate: one for gate, one in found[key].items() if gate != "project/integrity"}
        for key in ("gates", "digests")
    }
    unreviewed = [gate for gate, state in found["gates"].items() if gate.endswith("/review") and state[1] is None]
    return found | {"digests": found["digests"] | {gate: found["digests"][gate][:1] for gate in unreviewed}}


@pytest.mark.parametrize("name", ["shop", pytest.param("signed", marks=needs_ssh)])
def test_states_digests_and_plans_are_as_the_release_saw_them(name, tmp_path):
    workspace = restore(STORED / f"{name}.fast-export", tmp_path / name)
    expected = json.loads((STORED / f"{name}.json").read_text())
    assert comparable(summary(workspace)) == comparable(expected)
    assert comparable(summary(workspace)) == comparable(expected), "the second look, from the caches, differs"
    assert Repo(workspace.root).git("status", "--porcelain") == ""


def test_the_workspace_has_every_kind_of_record_and_each_is_valid(shop):
    assert {path.name.split(".")[2] for path in shop.records()} == set(KINDS_OF_RECORD.split())
    assert shop.problems("error") == []


def test_an_agents_session_claim_and_question_are_still_known(shop):
    shown = shop.ok("agents", "--json").json
    assert [(agent["id"], agent["claims"]) for agent in shown["agents"]] == [("one", ["SHOP/pay"])]
    assert "claude asks: May I round down?" in [need["text"] for need in shown["needs_you"]]


def test_the_work_can_go_on(shop):
    shop.write("src/tax.py", "good\n").write("src/pay.py", "good\n")
    shop.ok("review", "pay", "--verdict", "pass", "--text", "Read it")
    shop.ok("complete", "pay")
    assert shop.progress()["docs"] == "ready"


@needs_ssh
def test_a_signed_approval_covers_only_the_plan_that_was_signed(tmp_path):
    repo = Repo(restore(STORED / "signed.fast-export", tmp_path / "signed").root)
    assert repo.state("plan") == "passed"
    assert repo.replace("mission.yaml", "secrets/**", "other/**").state("plan") == "stale"


def test_the_documented_names_are_in_the_api():
    assert [name for name in API_NAMES.split() if not hasattr(api, name)] == []
    for owner, names in API_ATTRIBUTES.items():
        assert [name for name in names.split() if not hasattr(getattr(api, owner), name)] == []


def test_install_replaces_a_skill_that_the_release_wrote(repo):
    skill, released = ".claude/skills/gatedeck-decide/SKILL.md", (STORED / "skill.md").read_text()
    repo.write(skill, released).ok("install", "claude")
    assert (repo / skill).read_text() != released
    repo.write(skill, f"{released}Mine.").ok("install", "claude")
    assert (repo / skill).read_text().endswith("Mine.")


def test_a_mission_may_still_be_called_project(repo):
    repo.files("f").mission("gates: {t: ls}", id="project").commit().ok("start")
    assert repo.ok("complete", "--json").json["missions"][0]["state"] == "done"
