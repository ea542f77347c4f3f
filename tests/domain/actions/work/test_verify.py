"""Signed decisions, and `verify`."""

import json
import os
import shutil
import subprocess

import pytest
from changes import change, tick
from gatedeck.domain.model.records import encode_record
from repo import wait_until

pytestmark = pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="ssh-keygen is not installed")
GATES = "forbidden_paths: [core/**]\ngates: {t: grep good a, other: ls}\n"


@pytest.fixture
def keys(tmp_path):
    for name in ("first", "second", "stranger"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", name, "-f", tmp_path / name], check=True)
    return tmp_path


def reviewers(keys, *names):
    return "reviewers:\n" + "".join(f"  - {(keys / f'{name}.pub').read_text()}" for name in names)


@pytest.fixture
def branch(repo, keys, monkeypatch):
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    return (
        repo.write("a", "good")
        .files("core/k")
        .mission(GATES + reviewers(keys, "first", "second"))
        .commit()
        .switch("-c", "work")
    )


def sign(repo, keys, name="first", *words):
    return repo(*(words or ("approve", "M", "--base", "main")), "--confirm", "--key", keys / name)


def forge(repo, path, **changes):
    """What any process can do: write a record that is whole and well-formed."""
    fields = {key: value for key, value in json.loads(path.read_text()).items() if key not in ("format", "digest")}
    data = fields["data"] | changes.pop("data", {})
    record, content = encode_record(
        fields | {"sequence": 99, "supersedes": [path.name.split(".")[4]], "data": data} | changes
    )
    repo.write(f".mission/ledger/{record.file_name}", content)


def verify(repo, *words):
    return repo("verify", "--base", "main", *words)


def test_honest_work_passes_and_everything_is_run_again(branch):
    branch.write("a", "good work").ok("run")
    result = verify(branch.commit(), "--json")
    assert (result.code, len(result.json["runs"]), result.json["signed"]) == (0, 2, True)


@pytest.mark.parametrize("closed", [False, True])
def test_a_hand_made_pass_fails(branch, closed):
    branch.write("a", "bad")("run", "t")
    forge(branch, branch.records("run")[0], data={"passed": True, "exit_code": 0})
    branch.ok(*(("finish", "--into", "work") if closed else ("run",)))
    assert branch.commit()("check").code == 0
    assert "M/t: exit 1" in verify(branch.clone(), "--base", "origin/main").out


WEAKENINGS = {
    "gate": lambda repo: repo.replace("mission.yaml", "grep good a", "'true'"),
    "gate removed": lambda repo: repo.replace("mission.yaml", "t: grep good a, ", ""),
    "fence": lambda repo: repo.replace("mission.yaml", "core/**", "none"),
    "reviewers": lambda repo: repo.mission(GATES),
    "mission": lambda repo: (repo / "mission.yaml").unlink(),
}


@pytest.mark.parametrize("weakening", WEAKENINGS)
def test_a_weakening_needs_the_signature_of_a_reviewer_of_the_base(branch, keys, weakening):
    branch.write(".mission/missions/more.yaml", "mission: {title: t, goal: g, gates: {f: {file: a}}}")
    WEAKENINGS[weakening](branch)
    result = verify(branch.commit())
    assert result.code == 1
    assert "gatedeck approve M --base" in result.out
    assert sign(branch, keys, "stranger").code == 1
    assert sign(branch, keys).code == 0
    assert verify(branch.commit()).code == 0
    assert branch("run").code == 0


def test_a_hand_made_or_copied_approval_fails(branch, keys):
    branch.replace("mission.yaml", "other: ls", "other: pwd")
    sign(branch, keys)
    [genuine] = branch.records("approval")
    WEAKENINGS["gate"](branch)
    sign(branch, keys, "first", "reject", "M", "--reason", "For its binding")
    [rejection] = branch.records("rejection")
    wanted = json.loads(rejection.read_text())
    rejection.unlink()
    shutil.rmtree(branch / ".mission/local")
    for data in ({"signature": None}, {}):
        forge(branch, genuine, binding=wanted["binding"], data=data | {"terms": wanted["data"]["terms"]})
        assert "not signed" in branch.gate("plan")["reason"]
        assert verify(branch).code == 1


def test_listing_ones_own_key_gains_nothing(branch, keys):
    WEAKENINGS["gate"](branch.mission(GATES + reviewers(keys, "stranger")))
    assert sign(branch, keys, "stranger", "approve", "M").code == 1
    assert verify(branch).code == 1


def test_once_begun_only_the_reviewers_can_change_who_they_are(branch, keys):
    branch.ok("start")
    branch.mission(GATES + reviewers(keys, "stranger"))
    assert [sign(branch, keys, name, "approve", "M").code for name in ("stranger", "first", "first", "stranger")] == [
        1,
        0,
        1,
        0,
    ]


def test_an_old_approval_does_not_excuse_going_back(branch, keys):
    branch.switch("main")
    sign(WEAKENINGS["gate"](branch), keys, "first", "approve", "M")
    branch.replace("mission.yaml", "'true'", "grep good a")
    sign(branch, keys, "first", "approve", "M")
    WEAKENINGS["gate"](branch.commit().switch("-C", "work"))
    assert verify(branch).code == 1


@pytest.mark.parametrize(
    ("words", "gate"),
    [
        (("approve", "M"), "plan"),
        (("accept-risk", "t", "--reason", "Later"), "t"),
        (("evidence", "fine", "--text", "Yes"), "fine"),
    ],
)
def test_a_quorum_takes_different_reviewers(branch, keys, words, gate):
    branch.replace("mission.yaml", "  gates", "  quorum: 2\n  approvals: [plan]\n  done_when: [Fine]\n  gates")
    assert branch(*words, "--confirm").code == 1
    for name, met in (("first", False), ("first", False), ("second", True)):
        assert sign(branch, keys, name, *words).code == 0
        assert (branch.state(gate) in ("passed", "accepted-risk")) == met
        assert ("not signed by 2 listed reviewers" in branch.gate(gate)["reason"]) != met


@pytest.mark.skipif(not shutil.which("ssh-agent"), reason="ssh-agent is not installed")
def test_a_key_in_ssh_agent_signs(branch, keys, monkeypatch, tmp_path_factory):
    socket = tmp_path_factory.mktemp("a") / "s"
    agent = subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.DEVNULL)
    try:
        wait_until(socket.exists)
        monkeypatch.setenv("SSH_AUTH_SOCK", str(socket))
        subprocess.run(["ssh-add", "-q", keys / "second"], check=True)
        os.unlink(keys / "second")
        assert "(signed)" in branch.ok("approve", "--confirm").out
    finally:
        agent.terminate()
        agent.wait()


def test_a_hand_made_risk_does_not_count(branch, keys):
    sign(branch.write("a", "bad"), keys, "first", "accept-risk", "t", "--reason", "Later")
    assert (verify(branch).code, verify(branch, "--strict").code) == (0, 1)
    [risk] = branch.records("accepted-risk")
    forge(branch, risk, data={"reason": "Anything goes"})
    risk.unlink()
    assert verify(branch).code == 1


def test_a_late_start_hides_no_forbidden_edit(branch):
    branch.write("core/k", "2").commit().ok("start")
    assert "forbidden: core/k" in branch("run").out
    assert "forbidden: core/k" in verify(branch).out


def test_a_late_start_hides_no_stray_edit(repo):
    repo.files("f").mission("sub_missions: {a: {allowed_paths: a/, gates: {u: ls}}}").commit().switch("-c", "work")
    repo.files("stray", "a/1").commit().ok("start", "a")
    assert "outside the fence: stray" in repo("complete", "a").out
    assert "outside the fence: stray" in verify(repo).out


def test_a_changed_folder_gate_needs_approval_too(repo):
    manifest = "checks: {t: {uses: command, with: {run: grep good a}}}"
    repo.write("a", "good").write("MUSTS.yml", manifest).commit().switch("-c", "work")
    assert verify(repo).code == 0
    result = verify(repo.replace("MUSTS.yml", "grep good a", "ls"))
    assert result.code == 1
    assert "taken on their word" in result.err
    repo.ok("approve", "MUSTS", "--base", "main", "--confirm")
    assert verify(repo).code == repo("check").code == 0


def test_what_the_base_gained_since_is_not_the_branchs_doing(branch):
    branch.write("a", "good work").commit().switch("main").replace("mission.yaml", "other: ls", "other: pwd").write(
        "core/k", "2"
    ).commit()
    assert verify(branch.switch("work")).code == 0


def test_archiving_an_unfinished_change_fails(repo):
    change(repo.files("a")).approve("notes").commit().switch("-c", "work")
    (repo.write("a", "2") / "changes/archive").mkdir()
    repo.ok("review", "notes", "--verdict", "pass")
    repo.git("mv", "changes/notes", "changes/archive/2026-01-01-notes")
    assert "notes/tasks" in verify(repo.commit()).out
    assert verify(tick(repo, "archive/2026-01-01-notes")).code == 0


def test_cold_proves_that_the_commit_needs_nothing_else(repo, tmp_path):
    repo.write(".gitignore", "built\n").files("built").mission("gates: {t: cat built, u: ls}").commit().switch(
        "-c", "work"
    )
    assert verify(repo).code == 0
    result = verify(repo, "--cold", "--junit", tmp_path / "j.xml")
    assert result.code == 1
    assert "No such file" in result.err
    assert "No such file" in (tmp_path / "j.xml").read_text()
    assert sorted(verify(repo, "--cold", "--shard", f"{index}/2").code for index in (1, 2)) == [0, 1]
    assert verify(repo, "--base", "nowhere").code == 2


FENCED = "sub_missions:\n  a: {allowed_paths: a/, gates: {u: ls}}\n"


@pytest.fixture
def strayed(repo):
    repo.files("f").mission(FENCED).commit().switch("-c", "work").ok("start", "a")
    repo.files("a/1").ok("complete", "a")
    return repo.files("stray")


def test_another_mission_excuses_a_stray_edit_only_once_approved(strayed):
    strayed.ok("start", "tiny", "--scope", "Anything")
    strayed.ok("complete", "tiny", "--verify", "true")
    assert "outside the fence: stray" in verify(strayed.commit()).out
    assert verify(strayed.approve("tiny")).code == 0


def test_a_fence_that_the_branch_drew_excuses_nothing(strayed):
    strayed.mission(FENCED + "  z: {allowed_paths: '**', gates: {u: ls}}").ok("complete", "z")
    assert "outside the fence: stray" in verify(strayed.commit()).out
    strayed.ok("accept-risk", "a/scope", "--base", "main", "--reason", "Needed", "--confirm")
    assert verify(strayed).code == 0


@pytest.mark.parametrize("how", ["deleted", "not merged"])
def test_a_risk_that_the_base_withdrew_stays_withdrawn(repo, how):
    repo.files("f").mission("gates: {t: 'false'}")
    repo.ok("accept-risk", "t", "--until", "2999-01-01", "--reason", "Later", "--confirm")
    repo.commit().git("branch", "work")
    repo.ok("reject", "t", "--reason", "No longer", "--confirm")
    repo.commit().switch(*["-C"] * (how == "deleted"), "work")
    for record in repo.records("withdrawal"):
        record.unlink()
    assert verify(repo.commit(), "--cold").code == 1


def test_a_completion_that_did_not_close_its_mission_is_audited(repo):
    repo.write("a", "good").mission("gates: {t: grep good a}").commit().ok("complete")
    repo.write("a", "good, edited").commit().switch("-c", "work").write("a", "bad").commit()
    assert "M/t: exit 1" in verify(repo, "--cold").out


SIZED = "{measure: lines_changed, max: 5}"
MANY_LINES = "line\n" * 50


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_late_start_makes_no_change_small(repo, is_committed):
    repo.files("a").mission(f"gates: {{size: {SIZED}}}").commit().switch("-c", "work").write("a", MANY_LINES)
    (repo.commit() if is_committed else repo).ok("start")
    assert "52, above max 5" in repo.write("a", MANY_LINES + "more\n").commit()("check").out
    assert "52, above max 5" in verify(repo).out
    repo.ok("accept-risk", "size", "--base", "main", "--reason", "It is generated", "--confirm")
    assert verify(repo).code == 0


def test_an_early_seal_makes_no_change_small_and_siblings_answer_for_their_own(repo):
    subs = f"a: {{allowed_paths: src/, gates: {{size: {SIZED}}}}}, b: {{allowed_paths: src/, depends_on: a}}"
    subs += f", c: {{allowed_paths: src/, depends_on: b, gates: {{size: {SIZED}}}}}"
    repo.files("f").mission(f"sub_missions: {{{subs}}}").commit().switch("-c", "work")
    for name, text in (("a", "one\n"), ("b", MANY_LINES), ("c", MANY_LINES + "more\n")):
        repo.ok("start", name)
        repo.write("src/x", text).commit().ok("complete", name)
    assert verify(repo.commit()).code == 0
    assert "M/c/size: 51, above max 5" in verify(repo.write("src/big", MANY_LINES).commit()).out


def test_a_review_covers_what_came_before_a_late_start(repo):
    repo.files("a").mission("review: mission\ngates: {t: ls}").commit().switch("-c", "work")
    repo.write("a", "unseen\n").commit().ok("start")
    words = ("review", "--verdict", "pass", "--text", "Read it")
    assert "+unseen" in repo.write("a", "unseen\nseen\n")("why", "review").out
    repo.ok(*words)
    assert verify(repo.commit()).code == 0


def test_the_branchs_own_baseline_does_not_say_which_way_a_target_lies(repo, keys):
    repo.write("n", "30").mission("gates: {m: {measure: cat n, target: 20}}\n" + reviewers(keys, "first"))
    repo.commit().switch("-c", "work").ok("baseline")
    assert "nothing says whether higher or lower" in verify(repo.write("n", "10")).out
