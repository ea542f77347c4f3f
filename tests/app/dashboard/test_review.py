"""The review screen, by keys, with an agent that answers."""

import asyncio
import sys

import pytest
from driver import dashboard
from gatedeck.widgets.keys import READING_SECONDS
from repo import Repo, wait_until
from stand_in import queue

PLAN = """
review: {per: sub-mission, by: human}
sub_missions:
  a: {title: Price in cents, allowed_paths: [price.txt, tests/, uv.lock], gates: {unit: grep -q cents price.txt}}
"""
WORK = "echo 'the total in cents is 100' > price.txt; echo lock-data > uv.lock; echo 'a test' > tests/notes.txt"


@pytest.fixture
def shop(repo, scripted):
    repo.write(
        "gatedeck.yaml", scripted.project("  checks: {tests: test ! -e broken && test ! -e strict -o ! -e uv.lock}\n")
    )
    repo.write("price.txt", "the total in euros is 100\n").files("tests/notes.txt").mission(PLAN).commit()
    scripted.script("m-a", WORK, "echo 'rounded down' >> price.txt; gatedeck review a --reply c1 --text Done")
    repo.ok("launch", "a", "--headless")
    wait_until(lambda: any(text.startswith("Review M/a") for text in queue(repo)))
    return repo


async def open_review(ui):
    await ui.press("w", "enter")
    await ui.see("Review M/a Price in cents", "seen")
    await asyncio.sleep(READING_SECONDS + 0.1)


async def test_a_comment_goes_back_and_one_key_lands_the_answer(shop, scripted):
    async with dashboard(shop, (80, 24)) as ui:
        await open_review(ui)
        await ui.see("✓ unit passed", "▸ uv.lock new generated")
        assert ui.text.index("tests/notes.txt") < ui.text.index("price.txt  code")
        assert "lock-data" not in ui.text
        assert (await ui.style_of("cents")).underline
        await ui.press("n", "m", "j", "j", "j")
        await ui.see("1/3 seen", "▌ 1 +the total in cents")
        await ui.fill("c", "On price.txt:1", "How is it [b]rounded?")
        await ui.press("a")
        await ui.see("comments that are not sent", "How is it [b]rounded?")
        await ui.press("X")
        await ui.see("Review M/a again")
        assert "[c1] price.txt:1: How is it [b]rounded?" in scripted.prompt("m-a", 2)

        await open_review(ui)
        await ui.see("Changed since your review: 1 of 3 files", "+rounded down", "↳ scripted: Done")
        await ui.press("a")
        await ui.see("Merged m-a into main")
    assert "rounded down" in (shop / "price.txt").read_text()
    assert scripted.turns("m-a") == 2
    assert len(shop.git("worktree", "list").splitlines()) == 1
    assert queue(shop) == []


async def test_unsent_comments_and_seen_files_outlast_the_dashboard(shop):
    async with dashboard(shop) as ui:
        await open_review(ui)
        await ui.fill("c", "On the whole change", "Needs a changelog entry", end="escape")
        await ui.press("n", "m", "escape")
    async with dashboard(shop) as ui:
        await open_review(ui)
        await ui.see("Needs a changelog entry", "1 comment 1/3 seen")
    shop.ok("review", "a", "--verdict", "pass")
    assert "comments that are not sent" in shop("finish", "a", "--commit", "Work").err


async def test_work_that_changes_during_the_review_is_shown_again_and_not_merged(shop):
    async with dashboard(shop) as ui:
        await open_review(ui)
        Repo(f"{shop.root}-m-a").write("price.txt", "cents, and a surprise\n")
        await ui.press("a")
        await ui.see("changed while you were deciding", "a surprise")
    assert "euros" in (shop / "price.txt").read_text()


async def test_a_key_from_before_the_page_was_shown_decides_nothing(shop, monkeypatch):
    monkeypatch.setattr("gatedeck.widgets.review.screen.READING_SECONDS", 60)
    async with dashboard(shop) as ui:
        await ui.press("w", "a", "a")
        await ui.see("Read it first")
    assert not Repo(f"{shop.root}-m-a").records("review")


async def test_work_that_breaks_with_the_target_is_not_landed(shop):
    shop.files("broken").commit()
    async with dashboard(shop) as ui:
        await open_review(ui)
        await ui.press("a")
        await ui.see("Not done: project/tests is failed", "it fails on main too", "Fix main: project/tests")
    assert "euros" in (shop / "price.txt").read_text()


async def test_a_check_that_fails_only_on_the_merged_files_goes_to_the_agent(shop, scripted):
    shop.files("strict").commit()
    async with dashboard(shop) as ui:
        await open_review(ui)
        await ui.press("a")
        await ui.see("is told to fix that")
        await ui.until(lambda: (scripted.folder / "m-a.prompt.2").exists())
    assert "fails together with main" in scripted.prompt("m-a", 2)


async def test_a_small_terminal_gives_its_room_to_the_queue_and_the_agents(shop):
    async with dashboard(shop, (80, 24)) as ui:
        await ui.see("Review M/a: 3 files changed", "for M/a/review", "1 plan · 2 gates")
        assert "3 History" not in ui.text
        await ui.press("1")
        await ui.see("3 History", "0 Needs you · 1", "5 Agents · 1 waiting")
        assert "Review M/a:" not in ui.text


async def test_a_on_an_agent_that_has_changed_a_test_approves_that(repo, scripted):
    check = f"  checks: {{tests: {sys.executable} -B -m unittest -q test_price}}\n"
    test = "import unittest, price\n\nclass Test(unittest.TestCase):\n    def test_it(self):\n        assert price.X == 1\n"
    repo.write("gatedeck.yaml", scripted.project(check)).write("price.py", "X = 1\n").write(
        "test_price.py", test
    ).commit()
    scripted.script("raise-it", "echo 'X = 22' > price.py; sed -i.bak 's/== 1/== 22/' test_price.py; rm *.bak")
    repo.ok("launch", "Raise it", "--headless")
    wait_until(lambda: queue(repo))
    async with dashboard(repo) as ui:
        await ui.press("w", "a")
        await ui.see("Approve project/integrity")
        await ui.press("escape", "v")
        await ui.see("Passing also approves project/integrity")
        await asyncio.sleep(READING_SECONDS + 0.1)
        await ui.press("a")
        await ui.see("Merged raise-it into main")
