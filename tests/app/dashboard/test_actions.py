"""Keys go in; what is visible comes out."""

import asyncio
import os

import pytest
from changes import BASELINE, CART, change, requirement, tick
from driver import dashboard
from gatedeck.app.dashboard import loader
from gatedeck.widgets.keys import READING_SECONDS
from repo import is_alive

MISSION = """
protected_paths: [Makefile]
gates:
  unit: {run: grep good src/a.py, paths: [src/**]}
  look: {judge: agent, ask: "Is it tidy?"}
sub_missions:
  first: {allowed_paths: [src/**], gates: {own: ls}}
  left: {depends_on: first, gates: {own: ls -l}}
  right: {depends_on: first, gates: {own: ls -a}}
  last: {depends_on: [left, right], gates: {own: pwd}}
"""


@pytest.fixture
def shop(repo):
    return repo.mission(MISSION).write("src/a.py", "good\n").write("Makefile", "test: ; pytest\n").commit()


async def test_it_opens_on_the_panes_and_the_dag_and_runs_nothing(shop):
    async with dashboard(shop, (80, 24)) as ui:
        await ui.see("1 Plan", "2 Gates · 6 unmet", "3 History", "4 Decisions", "grep good")
        await ui.see("○ first ready", "├─⊘ left blocked", "⊘ │ right blocked", "⊘─╯ last blocked")
    assert shop.records() == []
    assert shop.git("status", "--porcelain") == ""


async def test_a_run_passes_and_a_saved_file_makes_it_stale_under_the_same_cursor(shop):
    async with dashboard(shop) as ui:
        await ui.press("r")
        await ui.see("▌✓ unit passed", "unit passed, exit 0")
        shop.write("src/.a.py.tmp", "good, edited\n")
        os.replace(shop / "src/.a.py.tmp", shop / "src/a.py")
        await ui.see("▌◌ unit stale", "+good, edited")
        shop.write("src/a.py", "bad\n")
        await ui.press("R")
        await ui.see("▌✗ unit failed", "○ last/own pending")


async def test_the_watcher_alone_sees_definitions_records_and_new_folders(shop, monkeypatch):
    monkeypatch.setattr(loader, "_SHORTEST_POLL", 60)
    shop.write(".gitignore", "node_modules/\n").files(*(f"node_modules/{n}/index.js" for n in range(40))).commit()
    async with dashboard(shop) as ui:
        assert await asyncio.to_thread(shop.spawn("run", "unit").wait) == 0
        await ui.see("✓ unit passed")
        shop.write("src/new/deep/b.py")
        await ui.see("◌ unit stale")
        shop.replace("mission.yaml", "protected_paths", "protectd_paths")
        await ui.see("! 1 error", "mission.yaml:5")
        shop.replace("mission.yaml", "protectd_paths", "protected_paths")
        await ui.miss("error")


async def test_output_is_live_keys_still_work_and_a_run_can_be_stopped(repo, tmp_path):
    repo.files("f").mission(f"gates: {{slow: 'echo $$ > {tmp_path}/pid; printf \"%s-%s\" so far; sleep 60'}}").commit()
    async with dashboard(repo) as ui:
        await ui.press("r")
        await ui.see("● slow running", "so-far", "K stop")
        await ui.press("question_mark")
        await ui.see("Run the selected gate")
        await ui.press("escape", "K")
        await ui.see("○ slow pending")
        (tmp_path / "pid").unlink()
        await ui.press("r")
        await ui.until(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text())
        await ui.press("q")
        await ui.see("Quit again to stop it")
        await ui.press("q")
    assert not is_alive((tmp_path / "pid").read_text())
    assert repo.records() == []


async def test_evidence_with_an_asset(shop, tmp_path):
    (tmp_path / "my notes.txt").write_text("notes")
    async with dashboard(shop) as ui:
        await ui.select("look")
        await ui.fill("e", "Evidence for M/look", "Tidy [/x] list[str]", "no-such-file")
        await ui.see("the asset", "Tidy [/x] list[str]")
        await ui.press("tab", "ctrl+u")
        ui.app.focused.insert_text_at_cursor(f"'{tmp_path}/my notes.txt'")
        await ui.press("enter")
        await ui.see("✓ look passed", "asset: my notes.txt")


async def test_a_plan_is_rejected_and_approved_with_its_diff_on_screen(shop, monkeypatch):
    shop.approve().write("Makefile", "test: ; true\n")
    monkeypatch.setenv("CLAUDECODE", "1")
    async with dashboard(shop) as ui:
        await ui.see("◆ 1 needs you", "▌◆ plan needs you Makefile changed")
        await ui.press("X")
        await ui.see("Reject M/plan", "-test: ; pytest", "+test: ; true")
        await ui.press("enter")
        await ui.see("Fill in the reason")
        await ui.press(*"No", "enter")
        await ui.see("✗ plan failed")
        await ui.fill("a", "Approve M/plan", "Agreed")
        await ui.see("✓ plan passed")
    assert shop("history", "--json").json["events"][0]["channel"] == "dashboard"


async def test_a_decision_covers_only_what_was_on_screen(shop):
    shop.approve().write("Makefile", "test: ; pytest -x\n")
    async with dashboard(shop) as ui:
        await ui.fill("a", "Approve M/plan", "Harmless", end="end")
        shop.write("Makefile", "test: ; true\n")
        await ui.press("enter")
        await ui.see("It, or a file that it covers, changed while you were deciding", "+test: ; true", "Harmless")
    assert shop.state("plan") == "stale"


async def test_a_risk_is_accepted_with_a_reason_that_survives_esc_and_is_withdrawn(shop):
    async with dashboard(shop) as ui:
        await ui.fill("x", "Accept the risk of M/unit", "The sandbox is down", end="escape")
        await ui.miss("Accept the risk")
        assert shop.records() == []
        await ui.press("x")
        await ui.see("The sandbox is down")
        await ui.press("enter")
        await ui.see("▌△ unit accepted-risk", "△ 1 risk")
        await ui.fill("X", "Reject M/unit", "It is up again")
        await ui.see("▌○ unit pending")


async def test_a_decision_record_is_drafted_from_the_selected_gate(shop):
    async with dashboard(shop) as ui:
        await ui.fill("d", "Draft a decision", "Skip it")
        await ui.see("1 draft", "MDR-001 draft Skip it")
        await ui.press("4")
        await ui.see("The gate M/unit is pending", "E edit")


async def test_work_is_started_released_taken_over_and_completed(shop):
    async with dashboard(shop) as ui:
        await ui.press("1", "j")
        await ui.see("2 Gates · M/first · 1 unmet")
        await ui.press("s")
        await ui.see("● first active Reviewer")
        await ui.fill("s", "Take M/first over", "Another")
        await ui.see("● first active Another")
        await ui.press("u")
        await ui.see("Take M/first from Another")
        await ui.press("tab", "enter")
        await ui.see("○ first ready")
        await ui.press("j", "c")
        await ui.see("M/left is blocked by first")
        await ui.press("k", "c")
        await ui.see("✓ first done", "○ left ready")


async def test_a_stray_edit_shows_its_diff(shop):
    shop.ok("start", "first")
    async with dashboard(shop.write("elsewhere.py", "strayed\n")) as ui:
        await ui.see("▌✗ first/scope failed", "Out of bounds", "+strayed")


async def test_a_metric_is_baselined_and_reported(repo):
    repo.files("f").write(
        ".missionforge/missions/AB-001/mission.yaml", "id: AB-001\ngoal: g\naggregate_metrics: {speed: {target: 9}}\n"
    )
    async with dashboard(repo) as ui:
        await ui.fill("b", "Baseline of", "3")
        await ui.see("baseline taken at 3")
        await ui.fill("e", "Evidence for", "12")
        await ui.see("✓ speed passed 3 → 12", "self-reported")


async def test_from_nothing_to_a_report(repo, tmp_path):
    async with dashboard(repo.write("Makefile", "test: ; true\n")) as ui:
        await ui.see("Press i to draft the checks", "not set up")
        assert "error" not in ui.text
        await ui.fill("i", "Draft the checks", "Add coupons")
        await ui.see("○ project/tests pending")
        await ui.fill("n", "Add a sub-mission", "api", "The API", "", "api/**", "ls")
        await ui.see("○ api ready")
        await ui.fill("p", "Write a report", str(tmp_path / "r.html"))
        await ui.see("Wrote")
    assert "The API" in (tmp_path / "r.html").read_text()


async def test_a_key_that_cannot_be_taken_says_why(shop):
    async with dashboard(shop) as ui:
        await ui.press("e")
        await ui.see("takes no evidence; r runs it")
        await ui.press("j", "r")
        await ui.see("no command to run")
        await ui.press("3", "x")
        await ui.see("Select a gate first")


async def test_a_refresh_keeps_selection_and_scroll(repo):
    gates = "gates:\n" + "".join(f"  g{n:02}: echo {n}\n" for n in range(40))
    async with dashboard(repo.files("f").mission(gates), (80, 24)) as ui:
        await ui.press("G", "k")
        await ui.see("▌○ g38", "g39")
        repo.mission(gates + "  extra: ls")
        await ui.see("41 unmet", "▌○ g38", "g39")
        assert "g00" not in ui.text


async def test_filter_zoom_copy_and_the_palette(shop):
    async with dashboard(shop) as ui:
        await ui.select("zzz")
        await ui.see("Nothing matches")
        await ui.press("escape", "y")
        await ui.see("Copied: gatedeck run M/unit")
        await ui.press("plus")
        await ui.miss("1 Plan")
        await ui.press("plus", "ctrl+p", *"run all")
        await ui.see("Run every unmet")
        await ui.miss("Run the selected")
        await ui.press("enter")
        await ui.see("1 Plan", "✓ unit passed")
    assert ui.app.clipboard == "gatedeck run M/unit"


async def test_a_narrow_terminal_shows_one_list_over_the_details(shop):
    async with dashboard(shop, (60, 20)) as ui:
        await ui.see("2 Gates", "M/unit")
        assert "1 Plan" not in ui.text
        await ui.press("1")
        await ui.see("1 Plan", "first ready", "Unmet")
        await ui.pilot.resize_terminal(200, 50)
        await ui.see("1 Plan", "2 Gates", "4 Decisions")


async def test_users_text_stays_text(repo):
    odd = "[/x] [b]a[/b] \\e[2J 결정"
    repo.files("f").write("mission.yaml", f'mission: {{title: "{odd}", goal: "{odd}", gates: {{j: {{ask: "{odd}"}}}}}}')
    async with dashboard(repo) as ui:
        for key in ("2", "1", "a"):
            await ui.press(key)
            await ui.see("[/x] [b]a[/b] \\x1b[2J 결정")
            assert "\x1b" not in ui.text


async def test_a_change_is_reviewed_synced_and_finished(repo):
    change(repo.write(CART, BASELINE), delta="## ADDED Requirements\n" + requirement("One")).commit().approve("notes")
    async with dashboard(repo) as ui:
        await ui.see("□ 1.1 Store the note", "0/2")
        await ui.press("1", "j")
        await ui.fill("C", "Save a checkpoint", "Pick a column")
        await ui.see("checkpoint by Reviewer")
        await ui.press("space")
        await ui.miss("□ 1.1")
        await ui.fill("I", "Isolate notes")
        await ui.see("is on the branch notes")
        await ui.press("S")
        await ui.see("Sync notes", "+### Requirement: One")
        await ui.press("tab", "enter")
        await ui.see("✓ specs passed")
        tick(repo).write("app.py", "the work\n").commit()
        await ui.press("v")
        await ui.see("+the work")
        await ui.fill("c", "On the whole change", "Too long")
        await asyncio.sleep(READING_SECONDS)
        await ui.press("X")
        await ui.see("✗ review failed")
        await ui.press("v")
        await ui.see("c1 by", "Too long")
        await asyncio.sleep(READING_SECONDS + 0.1)
        await ui.press("A")
        await ui.see("✓ review passed")
        await ui.press("F")
        await ui.see("Finish notes")
        await ui.press("tab", "enter")
        await ui.see("Merged notes into main", "notes closed")
    assert repo("checkpoint", "show", "--json").json["task"] == "1.1"


async def test_a_direct_change(repo):
    async with dashboard(repo.files("a").commit()) as ui:
        await ui.fill("N", "Start a direct change", "fix", "Mend it")
        await ui.see("fix active")
        await ui.fill("c", "Complete fix", "ls")
        await ui.see("fix done")


async def test_a_criterion_is_bound_a_revision_recorded_and_a_draft_edited_and_accepted(repo):
    repo.write("Makefile", "test: ; true").mission('done_when: ["`make test` passes"]').commit()
    async with dashboard(repo) as ui:
        await ui.fill("B", "Let a command decide")
        await ui.see("run: make test")
        await ui.fill("H", "Record a revision", "Tests decide")
        await ui.see("1.0.0 Tests decide")
        await ui.fill("x", "Accept the risk", "No time", "", end="tab")
        await ui.press("tab", "enter")
        await ui.see("MDR-001 draft Accept the risk")
        await ui.press("4", "e")
        await ui.see("Edit MDR-001")
        await ui.press("end", *" now", "escape", "e")
        await ui.see("Edit MDR-001", "make-test-passes now")
        await ui.press("tab", "enter")
        await ui.see("Saved MDR-001")
        await ui.fill("a", "Accept MDR-001", "Agreed")
        await ui.see("MDR-001 active")
    assert "make-test-passes now\n" in next((repo / ".mission/decisions").iterdir()).read_text()


async def test_a_run_that_a_dialog_began_can_be_stopped(repo):
    repo.files("f").commit().ok("start", "fix", "--scope", "x")
    async with dashboard(repo) as ui:
        await ui.press("1")
        await ui.fill("c", "Complete fix", "sleep 60")
        await ui.see("1 running")
        await ui.press("K")
        await ui.see("Not done")
    assert repo.records("run") == []
