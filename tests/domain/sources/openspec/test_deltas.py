import os
import random
import re
import shutil
import subprocess

import pytest
from changes import BASELINE, CART, change, requirement, tick
from repo import Repo

ADD_ONE = "## ADDED Requirements\n\n" + requirement("One")
REMOVE_LIMIT = "## REMOVED Requirements\n### Requirement: Limit\n"


@pytest.fixture
def shop(repo):
    return repo.write(CART, BASELINE).commit()


def outline(text):
    return re.findall(r"(?m)^###+ (?:Requirement|Scenario): (.*?)\s*$", text)


def synced(repo, delta, *options):
    change(repo, delta=delta)
    assert repo.state("specs") == "pending" or options
    repo.ok("sync", "notes", *options)
    assert repo.state("specs") == "passed"
    assert repo.ok("sync", "notes", "--json").json["published"] == []
    return (repo / CART).read_bytes().decode()


ALL = ["Total", "Empty", "Discount", "Limit", "Full"]


@pytest.mark.parametrize(
    ("delta", "result"),
    [
        (ADD_ONE + "## Added requirements\n" + requirement("Two"), [*ALL, "One", "Usual", "Two", "Usual"]),
        ("\ufeff" + ADD_ONE + REMOVE_LIMIT, [*ALL[:3], "One", "Usual"]),
        (f"{ADD_ONE}<!--\n{REMOVE_LIMIT}-->\n", [*ALL, "One", "Usual"]),
        (f"```\n{REMOVE_LIMIT}```\n{ADD_ONE}", [*ALL, "One", "Usual"]),
        ("## REMOVED Requirements\n* `### Requirement: Limit`\n", ALL[:3]),
        (REMOVE_LIMIT + "**Reason**: no longer\n- Migration: none\n", ALL[:3]),
        ("## RENAMED Requirements\n- FROM: Limit\n- TO: Cap\n", [*ALL[:3], "Cap", "Full"]),
        (
            "## RENAMED Requirements\nFROM: `### Requirement: Limit`\nTO: `### Requirement: LIMIT`\n",
            [*ALL[:3], "LIMIT", "Full"],
        ),
        (
            "## RENAMED Requirements\n- FROM: Limit\n- TO: Cap\n## MODIFIED Requirements\n"
            + requirement("Cap", "Full", "Over"),
            [*ALL[:3], "Cap", "Full", "Over"],
        ),
        (
            ("## MODIFIED Requirements\n" + requirement("Total", "Empty", "Discount", "Tax")).replace("\n", "\r\n"),
            [*ALL[:3], "Tax", *ALL[3:]],
        ),
    ],
)
def test_each_operation_as_people_write_it(shop, delta, result):
    text = synced(shop, delta)
    assert outline(text) == result
    assert "\r" not in text
    assert "<!--" not in text


@pytest.mark.parametrize(
    ("delta", "said"),
    [
        ("## MODIFIED Requirements\n" + requirement("Total", "Empty"), "would lose the scenario 'Discount'"),
        (
            ADD_ONE + "## MODIFED Requirements\n" + requirement("Limit", "Full"),
            "did you mean '## MODIFIED Requirements'",
        ),
        (ADD_ONE + requirement("Two").replace("Requirement", "Requirment"), "did you mean `### Requirement: name`"),
        (ADD_ONE + "## Notes\n" + requirement("Two"), "under no ADDED"),
        (ADD_ONE + "```\n" + REMOVE_LIMIT, "never closed"),
        (ADD_ONE + REMOVE_LIMIT.replace("Limit", "Limti"), "did you mean 'Limit'"),
        (ADD_ONE + "## REMOVED Requirements\n- Limit\n", "names a requirement"),
        ("## RENAMED Requirements\n- FROM: Ghost\n- TO: Total\n", "has no 'Ghost'"),
        ("## RENAMED Requirements\n- FROM: Limit\n- TO: Total\n", "has both"),
        ("## RENAMED Requirements\n- FROM: Limit\n", "a `TO:` line"),
        ("## ADDED Requirements\n### Requirement: One\nIt SHALL.\n#### Scenario:\n", "lacks its name or its steps"),
        ("## ADDED Requirements\n### Requirement: One\nIt SHALL.\n", "has no `#### Scenario:`"),
        ("## ADDED Requirements\n" + requirement("Limit"), "use MODIFIED"),
        ("## ADDED Requirements\n" + requirement("limit!"), "is nearly"),
        ("## MODIFIED Requirements\n" + requirement("Tax"), "has no 'Tax'"),
        (ADD_ONE + ADD_ONE, "two operations"),
        (REMOVE_LIMIT + "### Requirement: Total\n", "no requirement would be left"),
        ("# Only prose\n", "no operation"),
        (ADD_ONE.encode("utf-16"), "UTF-8"),
    ],
)
def test_what_would_lose_or_skip_something_is_refused_and_fails_its_gate_alone(shop, delta, said):
    change(change(shop, delta=delta), "other", ADD_ONE.replace("One", "Other")).write(
        "changes/notes/specs/a/spec.md", ADD_ONE
    ).commit()
    result = shop("sync", "notes")
    assert result.code == 1
    assert said in result.err
    assert shop.git("status", "--porcelain") == ""
    assert (shop.state("notes/specs"), shop("status").code) == ("failed", 0)
    assert any(said in error for error in shop.problems("error"))
    assert (shop("validate", "notes").code, shop("validate", "other").code, shop("sync", "other").code) == (2, 0, 0)


def test_scenarios_are_dropped_only_when_asked_and_that_is_on_the_record(shop):
    assert outline(synced(shop, "## MODIFIED Requirements\n" + requirement("Total", "Empty"), "--drop-scenarios"))[
        :3
    ] == ["Total", "Empty", "Limit"]
    assert "'Discount'" in shop("history").out


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_the_baselines_other_text_and_line_ends_stay(repo, saved):
    before = BASELINE.replace("### Requirement: Limit", "```\n## ADDED Requirements\n```\n\n\n### Requirement: Limit")
    before += "\n### Notes\nKept.  \n\n## Later\ntail"
    repo.write(CART, saved(before)).write(
        "changes/notes/.spec-superflow.yaml", "state: executing\nmy_key: 1\n"
    ).commit()
    expected = before.replace(requirement("Limit", "Full"), "").replace("## Later", requirement("One") + "## Later")
    assert synced(repo, ADD_ONE + REMOVE_LIMIT) == saved(expected)
    assert "superflow" not in repo.git("status", "--porcelain")


def test_a_new_capability_gets_a_baseline_with_the_deltas_purpose(repo):
    assert synced(repo.files("a"), "## Purpose\nHolds items.\n\n" + ADD_ONE).startswith(
        "# cart\n\n## Purpose\nHolds items.\n\n## Requirements\n\n### R"
    )


def test_a_baseline_with_a_name_twice_is_refused(shop):
    assert "twice" in change(shop.write(CART, BASELINE + requirement("Limit")), delta=REMOVE_LIMIT)("sync", "notes").err


def test_two_changes_to_one_requirement_lose_nothing_and_can_go_in_turn(shop):
    for name in ("notes", "other"):
        change(shop, name, "## MODIFIED Requirements\n" + requirement("Limit", "Full", name))
    shop.ok("sync", "notes")
    assert "'notes'" in shop("sync", "other").err
    change(shop, "other", "## MODIFIED Requirements\n" + requirement("Limit", "Full", "notes", "other")).ok(
        "sync", "other"
    )
    assert shop.state("notes/specs") == shop.state("other/specs") == "passed"


def test_one_name_in_two_capabilities(shop):
    delta = "## MODIFIED Requirements\n" + requirement("Limit", "Full", "Over")
    change(shop.write("specs/wallet/spec.md", BASELINE), delta=delta).write("changes/notes/specs/wallet/spec.md", delta)
    assert shop.ok("sync", "notes", "--json").json["published"] == [CART, "specs/wallet/spec.md"]


def test_the_gate_follows_the_files(shop):
    synced(shop, ADD_ONE)
    shop.git("restore", "specs")
    assert shop.state("specs") == "pending"
    shop.ok("sync", "notes")
    assert "Better" in outline(synced(shop, "## ADDED Requirements\n" + requirement("One", "Usual", "Better")))


def test_a_preview_writes_nothing_and_a_failed_write_takes_all_back(shop):
    change(shop, delta=ADD_ONE).write("changes/notes/specs/zoo/spec.md", ADD_ONE).write(
        "specs/zoo", "a file in the way"
    ).commit()
    assert "+### Requirement: One" in shop.ok("sync", "notes", "--dry-run").out
    assert shop("sync", "notes").code == 2
    assert shop.git("status", "--porcelain") == ""


def test_a_stray_file_fails_only_its_own_change_and_the_archive_is_no_change(shop):
    change(change(change(shop, delta=ADD_ONE), "other"), "archive/2026-01-01-old", ADD_ONE).write(
        "changes/other/specs/notes.md"
    )
    assert "specs/<capability>/spec.md" in shop.gate("other/specs")["reason"]
    assert (shop("sync", "old").code, shop("sync", "archive").code, shop("sync", "notes").code) == (2, 2, 0)


@pytest.mark.parametrize("seed", range(3))
def test_no_mutation_of_a_delta_crashes_or_loses_a_scenario_that_it_does_not_name(shop, seed):
    chance = random.Random(seed)
    lines = (ADD_ONE + "## MODIFIED Requirements\n" + requirement("Limit", "Full", "Over")).splitlines(keepends=True)
    for _ in range(40):
        mutated = [line for line in lines if chance.random() > 0.05]
        mutated.insert(
            chance.randrange(len(mutated)),
            chance.choice(["```\n", "<!--\n", "-->\n", "### X\n", "#\n", "## Y\n", "\n", "- FROM:\n"]),
        )
        result = change(shop.write(CART, BASELINE), delta="".join(mutated))("sync", "notes")
        assert result.code in (0, 1)
        assert set(ALL) <= set(outline((shop / CART).read_text()))
        shutil.rmtree(shop / ".mission/ledger", ignore_errors=True)


COUNTS = {
    "add-change-stacking-awareness": (7, 0, 0, 22),
    "add-devin-desktop-support": (1, 5, 25, 25),
    "fix-schemas-root-selection": (1, 0, 13, 14),
    "add-global-install-scope": (12, 4, 0, 38),
    "make-codex-skills-only": (11, 2, 39, 39),
    "add-skill-cli-auto-approval": (0, 2, 7, 7),
    "fix-opencode-commands-directory": (1, 1, 5, 5),
    "simplify-skill-installation": (10, 16, 90, 90),
    "schema-alias-support": (0, 0, 0, 0),
}


def test_the_openspec_corpus(corpus):
    repo = corpus("openspec")
    board, gates = repo.ok("status", "--json").json, repo.gates()
    tasks = {mission["id"]: [task["done"] for task in mission["tasks"]] for mission in board["missions"]}
    assert len(tasks) == 22
    for name, expected in COUNTS.items():
        deltas = gates.get(f"{name}/specs", {}).get("deltas", {}).values()
        assert (
            *(sum(counts[key] for counts in deltas) for key in ("added", "modified")),
            sum(tasks[name]),
            len(tasks[name]),
        ) == expected
    refusals = {name: repo("sync", name, "--dry-run").out for name in tasks}
    losing = {name for name, said in refusals.items() if "would lose" in said and "the baseline has no" not in said}
    assert losing == {
        "add-global-install-scope",
        "make-codex-skills-only",
        "add-skill-cli-auto-approval",
        "fix-opencode-commands-directory",
    }
    assert repo("validate", "simplify-skill-installation").code == 2


@pytest.mark.skipif(not shutil.which("openspec"), reason="OpenSpec is not on PATH")
def test_a_sync_publishes_what_openspec_archives(corpus):
    def baselines():
        return {str(path): outline(path.read_text()) for path in (repo / "openspec/specs").rglob("spec.md")}

    def reset():
        repo.git("reset", "-q", "--hard")
        repo.git("clean", "-qfd")

    repo, compared = corpus("openspec"), 0
    quiet = os.environ | {"OPENSPEC_TELEMETRY": "0", "DO_NOT_TRACK": "1", "CI": "true"}
    for folder in sorted((repo / "openspec/changes").iterdir()):
        subprocess.run(
            ["openspec", "archive", folder.name, "--yes"],
            cwd=repo.root,
            env=quiet,
            capture_output=True,
            stdin=subprocess.DEVNULL,
        )
        archived, theirs = not folder.exists(), baselines()
        reset()
        if archived and (folder / "specs").exists():
            repo.ok("sync", folder.name)
            assert baselines() == theirs, folder.name
            compared += 1
            reset()
    assert compared >= 10


@pytest.mark.parametrize(
    "delta",
    [
        "## REMOVED Requirements\n### Requirement: Limi\n",
        "## REMOVED Requirements\n- Total\n\n### Requirement: Limit\n",
    ],
)
def test_a_removal_that_removes_nothing_fails(shop, delta):
    assert change(shop, delta=delta).state("specs") == "failed"


def test_a_sync_that_is_taken_back_is_due_again_whatever_else_changed(shop):
    synced(shop, "## MODIFIED Requirements\n" + requirement("Limit", "Full", "Over"))
    assert shop.write(CART, BASELINE.replace("Holds items", "Holds things")).state("specs") == "pending"


def test_an_amended_delta_drops_no_scenario_that_a_later_change_added(shop):
    synced(shop, ADD_ONE)
    change(shop, "later", "## MODIFIED Requirements\n" + requirement("One", "Usual", "Rare")).ok("sync", "later")
    change(shop, delta=ADD_ONE.replace("SHALL work", "SHALL work well"))
    assert "would lose the scenario 'Rare'" in shop("sync", "notes").err


def test_one_of_two_scenarios_of_one_name_is_not_dropped(shop):
    shop.write(CART, BASELINE + "\n#### Scenario: Full\n- another\n")
    assert change(shop, delta="## MODIFIED Requirements\n" + requirement("Limit", "Full"))("sync", "notes").code == 1


def test_notes_under_an_underlined_heading_stay(shop):
    shop.write(CART, BASELINE + "\nNotes\n-----\nKeep this.\n")
    assert synced(shop, REMOVE_LIMIT).endswith("Notes\n-----\nKeep this.\n")


def test_a_publication_that_was_amended_and_then_taken_back_is_pending(repo):
    change(repo.write(CART, BASELINE).commit(), delta="## ADDED Requirements\n" + requirement("Note")).ok("sync")
    repo.replace("changes/notes/specs/cart/spec.md", "SHALL work", "SHALL work well").ok("sync")
    assert repo.write(CART, BASELINE).state("specs") == "pending"
    assert repo.ok("sync")
    assert "work well" in (repo / CART).read_text()


def test_a_change_to_specs_alone_can_be_reviewed_once_it_is_published(repo):
    repo.write(f"openspec/{CART}", BASELINE).files("code").commit()
    tick(change(Repo(repo / "openspec"), delta="## ADDED Requirements\n" + requirement("Note")))
    repo.approve("notes").ok("start", "notes")
    assert repo("review", "notes", "--verdict", "pass").code == 1
    assert repo.ok("sync")
    assert "+### Requirement: Note" in repo("why", "review").out
    repo.ok("review", "notes", "--verdict", "pass")
    repo.ok("complete", "notes")
