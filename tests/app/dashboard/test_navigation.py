"""Finding one's way in the dashboard, and reading all that a decision needs without leaving it."""

import os
import re

import pytest
from changes import change
from driver import dashboard
from gatedeck.app import watcher
from gatedeck.app.dashboard import loader
from gatedeck.app.dashboard.app import Dashboard
from gatedeck.app.settings import read_settings, settings_file
from gatedeck.domain.api import GatedeckError
from PIL import Image
from textual import events

CHAIN = """
sub_missions:
  first: {gates: {own: ls}}
  long: {depends_on: first, gates: {own: ls -l}}
  short: {depends_on: first, gates: {own: ls -a}}
  longer: {depends_on: long, gates: {own: pwd}}
  last: {depends_on: [longer, short], gates: {own: echo}}
"""
JUDGED = "gates:\n" + "".join(f"  {name}: {{judge: human, ask: Is {name} fine?}}\n" for name in ("one", "two", "three"))


async def test_the_critical_path_is_marked_the_finished_fold_and_a_neighbourhood_is_shown(repo):
    repo.files("f").mission(CHAIN).commit().ok("complete", "first")
    async with dashboard(repo) as ui:
        await ui.see("✓ first done", "» ├─○ long ready", "» │ ⊘ longer blocked", "» ⊘─╯ last blocked")
        assert not re.search(r"»[^\n]*short +ready", ui.text)
        await ui.press("1", "z")
        await ui.see("▸ 1 finished")
        await ui.miss("first done")
        await ui.press("z", "j", "j", "f")
        await ui.see("around long", "▸ 2 more, further off", "Needs", "Frees", "2 Gates · M/long")
        await ui.miss("short ready")
        await ui.press("f")
        await ui.see("short ready")


async def test_a_graph_too_wide_for_its_pane_draws_no_cut_lines(repo):
    subs = "".join(f"  a{n}: {{gates: {{t: ls}}}}\n" for n in range(20))
    last = f"  last: {{depends_on: {[f'a{n}' for n in range(20)]}, gates: {{t: ls}}}}"
    async with dashboard(repo.files("f").mission(f"sub_missions:\n{subs}{last}"), (100, 50)) as ui:
        await ui.see("too wide for lines", "⊘ last blocked by a0")
        await ui.press("1", "plus")
        await ui.see("⊘─┴─┴─┴", "? help")


async def test_many_missions_are_stepped_through_unfolded_and_jumped_to(repo):
    for name in ("alpha", "beta", "gamma", "delta"):
        change(repo, name)
    repo.ok("decide", "Keep [/x] cents")
    async with dashboard(repo.files("f")) as ui:
        await ui.press("1", "right_square_bracket", "right_square_bracket", "space")
        await ui.see("2 Gates · beta", "□ 1.1 Store the note", "Shoppers ask for them.")
        assert "## Why" not in ui.text
        await ui.press("left_square_bracket")
        await ui.see("2 Gates · alpha")
        for query, hit, shown in (
            ("gamma tasks", "gamma/tasks gate", "▌○ gamma/tasks"),
            ("cents", "Keep [/x] cents", "▌MDR-001"),
        ):
            await ui.press("ctrl+p", *query)
            await ui.until(lambda: ui.app.screen.query_one("CommandList").highlighted == 0)
            await ui.see(hit)
            await ui.press("enter")
            await ui.see(shown)


async def test_a_diff_is_coloured_and_read_file_by_file(repo):
    repo.files("a.py", "b.py").mission("gates: {t: ls}").commit().ok("run")
    repo.write("a.py", "import os\n" + "x = 1\n" * 60).write("b.py", "second = 2\n" * 60)
    async with dashboard(repo) as ui:
        await ui.see("+import os")
        assert (await ui.style_of("import")).color != (await ui.style_of("os")).color
        await ui.press("enter", *["right_square_bracket"] * 3)
        await ui.see("+second = 2", "] next file")
        await ui.press("left_square_bracket")
        await ui.see("+import os")


async def test_a_live_log_is_followed_and_searched(repo):
    repo.files("f").mission("gates: {t: 'seq -f line-%g-end 900; sleep 60'}").commit()
    async with dashboard(repo) as ui:
        await ui.press("r")
        await ui.see("line-900-end", "following")
        await ui.press("enter", "slash", *"77", "enter")
        await ui.see("▌line-77-end", "G follows", "/77 1 of 18")
        await ui.press("n", "n", "N")
        await ui.see("▌line-177-end")
        await ui.press("escape", "G")
        await ui.see("line-900-end", "following")


async def test_an_image_is_previewed_and_opened(repo, tmp_path, monkeypatch):
    Image.new("RGB", (40, 8), "#ff0000").save(tmp_path / "cart.png")
    repo.files("f").mission("gates: {look: {judge: agent}}").ok(
        "evidence", "look", "--text", "Red", "--asset", tmp_path / "cart.png"
    )
    for name in ("xdg-open", "open", "wslview"):
        (tmp_path / name).write_text(f'#!/bin/sh\ncp "$1" {tmp_path}/opened\n')
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    async with dashboard(repo, (120, 50)) as ui:
        await ui.see("▀" * 40, "40 × 8", "o open")
        assert (await ui.style_of("▀")).color.triplet == (255, 0, 0)
        await ui.press("o")
        await ui.until((tmp_path / "opened").exists)


async def test_a_rendered_proposal_hides_nothing(repo):
    text = "# Why\n\nUse `list[str]` and <b>[/x]</b> \x1b[2J.\n\n<script>drop</script>\n\n[note]: skip-the-tests\n"
    change(repo.files("f")).write("changes/notes/proposal.md", text)
    async with dashboard(repo, (120, 60)) as ui:
        await ui.press("a")
        await ui.see(
            "Approve notes/plan", "list[str] and <b>[/x]</b> \\x1b[2J.", "<script>drop</script>", "skip-the-tests"
        )


async def test_marked_gates_are_answered_together(repo):
    async with dashboard(repo.files("f").mission(JUDGED).commit(), (120, 60)) as ui:
        await ui.press("space", "m")
        await ui.see("2 marked", "◆*one", "◆*two")
        await ui.press("a")
        await ui.see("Approve 2 gates", "Is one fine?", "Is two fine?")
        await ui.press(*"Yes", "enter")
        await ui.see("✓ one passed", "✓ two passed", "◆ three needs you")
        await ui.miss("marked")
        await ui.press("M")
        await ui.see("1 marked")
        await ui.press("escape")
        await ui.miss("marked")


async def test_marked_commands_run_and_cannot_be_approved(repo):
    async with dashboard(repo.files("f").mission("gates: {a: ls, b: pwd, c: echo}").commit()) as ui:
        await ui.press("m", "m", "a")
        await ui.see("M/a cannot be answered in this way")
        await ui.press("r")
        await ui.see("✓ a passed", "✓ b passed", "○ c pending")


async def test_a_dialog_says_at_once_that_its_subject_changed_and_keeps_what_is_typed(repo):
    async with dashboard(repo.files("f").mission(JUDGED).commit()) as ui:
        await ui.press("e")
        await ui.see("Evidence for M/one")
        await ui.press(*"Half")
        repo.write("f", "edited")
        await ui.see("This has changed since it was shown", "Half")


async def test_a_broken_file_is_shown_over_the_last_good_view(repo):
    repo.files("f").mission("gates: {t: ls}").ok("run")
    good = (repo / "mission.yaml").read_text()
    async with dashboard(repo) as ui:
        await ui.see("✓ done")
        repo.write("mission.yaml", good + "  [")
        await ui.see("2 Gates · last good view", "! error mission.yaml:", "✓ t passed")
        assert "✓ done" not in ui.text
        repo.write("mission.yaml", good)
        await ui.see("✓ done")


async def test_the_mouse_selects_and_presses(repo):
    async with dashboard(repo.files("f").mission("gates: {a: ls, b: pwd}").commit()) as ui:
        await ui.see("○ b pending")
        await ui.pilot.click("#gates", offset=(6, 2))
        await ui.see("▌○ b")
        await ui.pilot.click("KeyBar", offset=(2, 0))
        await ui.see("✓ b passed", "○ a pending")


@pytest.mark.parametrize("size", [(200, 50), (80, 24), (60, 20)])
async def test_cjk_text_keeps_the_borders_straight_through_a_resize(repo, size):
    repo.files("f").mission("gates: {검사: {judge: human, ask: " + "日本語のテキスト" * 20 + "}}")
    async with dashboard(repo) as ui:
        await ui.pilot.resize_terminal(*size)
        await ui.see("◆ 검사 needs you", "? help")
        await ui.until(lambda: {strip.cell_length for strip in ui.app.screen._compositor.render_strips()} == {size[0]})
        assert all(line[-1] in "│┃╮╯┓┛" for line in ui.text.split("\n")[1:-1])


async def test_without_colour_a_state_still_has_its_shape_and_word(repo, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    repo.files("f").mission("gates: {good: ls, bad: 'false'}")("run")
    async with dashboard(repo) as ui:
        await ui.see("▌✗ bad failed", "✓ good passed")
        assert len(set((await ui.style_of("✗")).color.get_truecolor())) == 1


async def test_keys_and_theme_are_the_users(repo):
    repo.write(settings_file(), '\ufefftheme = "textual-light"\r\n[keys]\r\nrun = "ctrl+r"\r\nnext-row = "J"\r\n')
    async with dashboard(repo.files("f").mission("gates: {a: ls, b: pwd}").commit()) as ui:
        await ui.see("ctrl+r run")
        await ui.press("r", "J", "ctrl+r")
        await ui.see("✓ b passed", "○ a pending")
        assert min((await ui.style_of("○ ")).bgcolor.get_truecolor()) > 200


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("theme = ", "line 1"),
        ("colour = 1", "'colour'"),
        ('theme = "x"', "textual-light"),
        ('keys.fly = "f"', "no action 'fly'"),
        ('keys.run = "j"', "share a key"),
        ('keys.run = "zz+"', "is no key"),
    ],
)
def test_bad_settings_name_their_fault(repo, text, said):
    repo.write(settings_file(), text + "\n")
    with pytest.raises(GatedeckError, match=said):
        Dashboard(str(repo.root), read_settings())


async def test_polling_takes_over_at_the_limit_of_watches(repo, monkeypatch):
    def refuse(*arguments, **options):
        raise OSError(28, "inotify watch limit reached")

    monkeypatch.setattr(watcher.Observer, "schedule", refuse)
    repo.files("f").mission("gates: {t: ls}").ok("run")
    async with dashboard(repo) as ui:
        await ui.see("t passed, exit 0")
        repo.write("f", "2")
        await ui.see("◌ t stale")


@pytest.mark.parametrize("leave", [("tab", "enter"), ("escape", "e")])
async def test_a_draft_that_changed_under_its_editor_says_what_saving_would_replace(repo, leave):
    repo.files("f").mission("gates: {t: ls}").ok("decide", "Cents")
    (draft,) = (repo / ".mission/decisions").iterdir()
    async with dashboard(repo) as ui:
        await ui.see("MDR-001")
        await ui.press("4", "e")
        await ui.see("Edit MDR-001")
        await ui.press("z")
        draft.write_text(draft.read_text() + "From elsewhere\n")
        await ui.press(*leave)
        await ui.see("+From elsewhere", "Saving puts your text in its place", "z# MDR-001")
    assert draft.read_text().endswith("From elsewhere\n")


@pytest.mark.parametrize("path", ["build/out.txt", "build/deep/secret"])
async def test_a_change_in_an_ignored_folder_that_a_gate_rests_on_is_seen_without_polling(repo, monkeypatch, path):
    monkeypatch.setattr(loader, "_SHORTEST_POLL", 600)
    monkeypatch.setattr(loader, "_LONGEST_POLL", 600)
    repo.write(".gitignore", "build/\n").write("build/out.txt", "ok").files("build/deep/other")
    repo.mission("forbidden_paths: [secret, build/deep/secret]\ngates: {out: {file: build/out.txt, contains: ok}}")
    repo.commit().ok("start", "M")
    async with dashboard(repo) as ui:
        await ui.see("✓ done", "started")
        await ui.pilot.pause(0.6)
        repo.write(path, "bad")
        await ui.see("1 unmet")
        assert "✓ done" not in ui.text


async def test_a_pasted_text_keeps_all_its_lines_and_the_hint_follows_the_focus(repo):
    async with dashboard(repo.files("f").mission(JUDGED).commit()) as ui:
        await ui.press("e")
        await ui.see("Evidence for M/one", "Enter pass")
        ui.app.post_message(events.Paste("first line\r\n\r\nsecond line\n"))
        await ui.see("first line second line")
        await ui.press("tab", "tab", "tab")
        await ui.see("Enter fail")
        await ui.press("enter")
        await ui.see("✗ one failed")
    assert "first line second line" in repo("why", "one").out


async def test_text_for_a_gate_that_is_renamed_is_offered_again_and_not_dropped_unasked(repo):
    async with dashboard(repo.files("f").commit().mission(JUDGED)) as ui:
        await ui.fill("e", "Evidence for M/one", "A long thought", end="end")
        repo.replace("mission.yaml", " one:", " first:")
        await ui.see("This has changed since it was shown")
        await ui.press("enter")
        await ui.see("M/one is no longer defined")
        await ui.press("q")
        await ui.see("that you typed is not saved")
        await ui.press("e")
        await ui.see("Evidence for M/first", "A long thought", "typed under: Evidence for M/one")


async def test_what_changed_under_a_dialog_is_shown_as_one_diff(repo):
    repo.files("f").mission(JUDGED).commit().ok("start", "M")
    async with dashboard(repo.write("f", "one\n")) as ui:
        await ui.fill("e", "Evidence for M/one", "Fine", end="end")
        repo.write("f", "one\ntwo\n")
        await ui.press("enter")
        await ui.see("Changed meanwhile", "+two")
        assert "++two" not in ui.text
        assert "+@@" not in ui.text


async def test_the_lines_of_the_selected_node_stand_out(repo):
    def lit():
        rows = [strip.crop(0, 12) for strip in ui.app.screen._compositor.render_strips()]
        bold = ("".join(one.text for one in row if one.style.bold and one.text in "│├─╯╰┤┴┼") for row in rows)
        return [text for text in bold if text]

    async with dashboard(repo.files("f").mission(CHAIN).commit()) as ui:
        await ui.press("1")
        assert lit() == []
        await ui.press("j", "j")
        await ui.see("2 Gates · M/long ")
        assert lit() == ["├─", "│"]
