"""Launching, messages, grants and autopilot by key; and several repositories in one dashboard."""

import asyncio
from pathlib import Path

import pytest
from driver import dashboard
from gatedeck.app.settings import settings_file
from gatedeck.widgets.keys import READING_SECONDS
from repo import Repo, wait_until
from stand_in import StandIn

PARTS = """
sub_missions:
  a: {allowed_paths: [a/], gates: {unit: grep good a/f}}
  b: {depends_on: a, allowed_paths: [b/], gates: {unit: grep good b/f}}
"""


@pytest.fixture
def shop(repo, scripted):
    project = scripted.project("  checks: {tests: ls}\n")
    return repo.write("gatedeck.yaml", project).files("a/f", "b/f").mission(PARTS).commit()


async def headless(ui, key, title, *values):
    await ui.fill(key, title, *values, end="tab")
    while ui.app.focused.name != "Headless":
        await ui.press("tab")
    await ui.press("enter")


async def test_a_part_is_launched_gets_a_path_by_one_key_and_a_message(shop, scripted):
    scripted.script("m-a", "gatedeck ask --allow deps.txt 'For money'", "echo x > deps.txt", "echo good > a/f")
    async with dashboard(shop) as ui:
        await ui.press("1", "j")
        await headless(ui, "L", "Launch M/a")
        await ui.see("May I change deps.txt? For money")
        await ui.press("w")
        await ui.see("a grant")
        await asyncio.sleep(READING_SECONDS)
        await ui.press("a")
        await ui.see("M/a may change deps.txt, granted by Reviewer", "has stopped, and left M/a/unit unmet")
        await ui.press("5")
        await ui.fill("t", "Message to scripted", "Make it good")
        await ui.see("M/a is done on m-a, and not merged")
    assert "Make it good" in scripted.prompt("m-a", 3)


async def test_a_key_that_came_before_its_row_was_shown_grants_nothing(shop, monkeypatch):
    monkeypatch.setattr("gatedeck.app.dashboard.app.READING_SECONDS", 60)
    StandIn(shop)("ask", "--allow", "deps.txt")
    async with dashboard(shop) as ui:
        await ui.see("May I change")
        await ui.press("w", "a")
        await ui.see("Read it first")
    assert shop.records("grant") == []


async def test_a_task_is_launched_in_words(shop, scripted):
    scripted.script("tidy-the-readme", "echo tidy > README")
    async with dashboard(shop) as ui:
        await headless(ui, "L", "Launch a task", "Tidy the README")
        await ui.see('"Tidy the README" is done on tidy-the-readme')


async def test_autopilot_is_started_and_stopped_by_key_and_outlives_the_dashboard(shop, scripted):
    scripted.script("m-a", scripted.pause("a"), "echo good > a/f")
    scripted.script("m-b", "echo good > b/f")
    async with dashboard(shop) as ui:
        await ui.press("1")
        await headless(ui, "A", "Autopilot for M")
        await ui.see("● autopilot", "a working")
        await ui.until(lambda: scripted.is_paused("a"))
        await ui.press("A")
        await ui.see("Stop the autopilot of M")
        await ui.press("shift+tab", "enter")
        await ui.see("Autopilot has stopped")
        await headless(ui, "A", "Autopilot for M")
        await ui.see("goes on if you quit")
    wait_until(lambda: "M is done on m, and not merged" in shop.ok("agents").out, 90)


@pytest.fixture
def two(tmp_path):
    """Two repositories of one name, whose missions have one id. Each has an agent."""
    repos = [Repo.create(tmp_path / owner / "shop").files("a/f", "b/f").mission(PARTS).commit() for owner in "xy"]
    return [StandIn(repo, session=f"in-{repo.root.parent.name}") for repo in repos]


async def test_all_has_one_queue_and_a_key_acts_in_the_items_own_repository(two, tmp_path):
    async with dashboard(two[0].repo, of_all=True) as ui:
        await ui.see("Repositories · 2", "x/shop", "y/shop")
        two[1]("ask", "Which colour?")
        await ui.see("y/shop claude asks: Which colour?")
        await ui.press("w")
        await ui.fill("e", "Answer claude", "Green")
        await ui.see("Answered")
        assert "Green" in two[1].stop()
        await ui.press("6", "G", "1", "j", "s")
        await ui.see("started by Reviewer")
        third = Repo.create(tmp_path / "third").mission(PARTS).commit()
        StandIn(third)
        await ui.see("Repositories · 3")
    assert [len(agent.repo.records("start")) for agent in two] == [0, 1]


def test_the_status_line_of_all_works_from_any_folder(two, tmp_path):
    two[1]("ask", "Which colour?")
    anywhere = Repo(tmp_path)
    assert anywhere.ok("status", "--line", "--all").out == "◆ 1 needs you (shop) ● 1 working\n"
    assert [need["repository"] for need in anywhere.ok("--all", "--json").json["needs_you"]] == ["y/shop"]


def test_notify_runs_once_for_each_new_item_with_no_dashboard_open(two, tmp_path, ends_processes):
    told = tmp_path / "told"
    Path(settings_file()).parent.mkdir(parents=True)
    Path(settings_file()).write_text(f"""notify = 'echo "$GATEDECK_MESSAGE" >> {told}'""")
    two[0]("ask", "Is `touch x` $(safe)?")
    wait_until(told.exists)
    two[0].repo.ok("status", "--line")
    two[0]("ask", "And this?")
    wait_until(lambda: "And this?" in told.read_text())
    assert told.read_text() == "shop: claude asks: Is `touch x` $(safe)?\nshop: claude asks: And this?\n"


def test_the_autopilot_demo_catches_its_agents_and_stops_at_their_question(tmp_path, ends_processes):
    out = Repo(tmp_path).ok("demo", "--autopilot", tmp_path / "demo").out
    assert "sent back: SHOP/routes/unit" in out
    assert "sent back: project/integrity" in out
    assert "May I change CHANGELOG.md?" in out
    assert Repo(tmp_path).ok("agents", "--all", "--json").json["agents"] == []
