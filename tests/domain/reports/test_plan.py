"""`add`, `plan`, overlaps, and the drawing of the DAG."""

import random

import pytest
from gatedeck.domain.model.dag_layout import NODE, draw
from gatedeck.domain.model.definitions import SubMission
from repo import at_a_terminal


@pytest.mark.parametrize(
    "text",
    [
        "# top\nmission:\n  title: é 🎉\n  gates: {t: ls}  # kept\n# end\n",
        "mission:\n    gates: {t: ls}\n    sub_missions:\n        old: {}\n\n    # about the goal\n    goal: g",
        "\ufeffmission:\r\n  gates: {t: ls}\r\n  sub_missions:\r\n    old:\r\n      goal: |\r\n        Two\r\n        lines\r\n  goal: g\r\n",
        "mission:\n  gates: {t: ls}\n  sub_missions:  # none yet\n  goal: g\n",
        "mission:\n  gates: {t: ls}\n  sub_missions:\n    old:\n  goal: g\n",
        "mission:\n  gates: {t: ls}\n  sub_missions: {}\n",
        "mission: {gates: {t: ls}, sub_missions: {old: {}}}\n",
        "mission:\n  gates: {t: ls}\n  done_when:\n  - One\n",
    ],
)
def test_add_only_inserts(repo, text):
    repo.files("a").write("mission.yaml", text).ok(
        "add", "no", "--title", "A: title # 1", "--allow", "*.py", "--test", "true"
    )
    after = (repo / "mission.yaml").read_bytes().decode()
    rest = iter(after)
    assert all(character in rest for character in text)
    assert after.count("\r\n") in (0, after.count("\n"))
    assert repo.subs()["no"]["title"] == "A: title # 1"
    repo.ok("run", "no/test")


@pytest.mark.parametrize(
    "words",
    [
        ("old",),
        ("a/b",),
        ("new", "--depends-on", "none"),
        ("new", "--allow", "{a,b}"),
        ("new", "--allow", "core/x/**"),
        (),
    ],
)
def test_add_writes_nothing_when_the_result_would_be_wrong(repo, words):
    repo.mission("forbidden_paths: [core/**]\nsub_missions: {old: {gates: {t: ls}}}").commit()
    assert repo("add", *words).code in (1, 2)
    assert repo.git("status", "--porcelain") == ""


def test_add_asks_at_a_terminal(repo):
    repo.files("a").mission("sub_missions: {old: {gates: {t: ls}}}")
    answers = [
        ("Short name", "new"),
        ("Title", "The new part"),
        ("Depends on", "old"),
        ("Paths", "a, b/**"),
        ("Command", "ls"),
    ]
    assert at_a_terminal(repo, ["add"], *answers)[0] == 0
    assert (repo.subs()["new"]["depends_on"], repo.state("new/test")) == (["M/old"], "pending")


def test_add_in_missionforge_takes_the_next_letter_and_lists_it(repo):
    parent = ".missionforge/missions/AB-001/mission.yaml"
    repo.files("a").write(parent, "id: AB-001\ngoal: g\nsub_missions: []\n# kept\ntest_command: ls\n")
    repo.ok("add", "First", "--allow", "a")
    repo.ok("add", "Second", "--allow", "b", "--depends-on", "A")
    assert repo.progress() == {"AB-001-A": "ready", "AB-001-B": "blocked"}
    assert 'sub_missions: ["AB-001-A", "AB-001-B"]\n# kept' in (repo / parent).read_text()


@pytest.mark.parametrize(
    ("first", "second", "overlap"),
    [
        ("src/a*", "src/*.py", True),
        ("src/**", "src/api/x.py", True),
        ("*.md", "docs/**", True),
        ("src/**/test_*.py", "src/api/*", True),
        ("src/[ab].py", "src/?.py", True),
        ("src", "src/deep/**", True),
        ("real.txt", "deep/**", True),
        ("src/a/**", "src/ab/**", False),
        ("src/*.js", "src/*.py", False),
        ("src/[ab].py", "src/[cd].py", False),
        ("README.md", "src/**", False),
        ('src/**", "!src/api/**', "src/api/**", False),
    ],
)
def test_overlaps_are_found_in_patterns_and_in_real_files(repo, first, second, overlap):
    subs = f'sub_missions:\n  a: {{allowed_paths: ["{first}"], gates: {{t: ls}}}}\n  b: {{allowed_paths: ["{second}"], gates: {{t: ls}}}}'
    assert len(repo.files("deep/real.txt").mission(subs).problems("warning")) == overlap
    assert repo.replace("mission.yaml", "b: {", "b: {depends_on: a, ").problems("warning") == []


def test_a_forbidden_corner_of_a_fence_is_no_conflict(repo):
    repo.files("a").mission(
        "forbidden_paths: [src/keys/**, '*.pem']\nsub_missions: {a: {allowed_paths: [src/**], gates: {t: ls}}}"
    )
    repo.ok("validate", "--strict")


def test_plan_gives_order_levels_and_the_critical_path(repo):
    repo.files("f").mission("""
        sub_missions:
          last: {depends_on: [long, side], title: 'Say "hi" <b>'}
          side: {}
          first: {}
          long: {depends_on: first}
    """)
    [plan] = repo.ok("plan", "--json").json["missions"]
    assert plan["order"] == ["M/side", "M/first", "M/long", "M/last"]
    assert plan["levels"] == [["M/side", "M/first"], ["M/long"], ["M/last"]]
    assert "first → long → last" in repo.ok("plan").out
    assert 'n3["last: Say #34;hi#34; #60;b#62; (blocked)"]\n  n1 --> n2' in repo.ok("plan", "--format", "mermaid").out
    dot = repo.ok("plan", "--format", "dot").out
    assert r"Say \"hi\"" in dot
    assert '"M/long" -> "M/last";' in dot


def test_there_is_no_limit_of_26(repo):
    chain = "\n".join(f"  s{n}: {{depends_on: [s{n - 1}]}}" for n in range(1, 1200))
    assert repo.files("f").mission(f"sub_missions:\n  s0: {{}}\n{chain}").subs()["s1199"]["level"] == 1199


def read_edges(rows):
    """Follows the lines of a drawing as an eye would."""
    grid = [row.drawing.ljust(200) for row in rows]
    edges = set()
    for top, row in enumerate(rows):
        if row.node:
            x, y = grid[top].index(NODE), top + 1
            while y < len(rows) and grid[y][x] in "│├┤┼┴╯╰" + NODE * (y > top + 1):
                if grid[y][x] != "│":
                    low, high = sorted((x, grid[y].index(NODE)))
                    assert " " not in grid[y][low:high]
                    edges.add((row.node, rows[y].node))
                if grid[y][x] in "┴╯╰" + NODE:
                    break
                y += 1
    return edges


@pytest.mark.parametrize("seed", range(50))
def test_the_drawing_shows_every_edge_and_no_other(seed):
    chance = random.Random(seed)
    parents = {f"n{n}": [f"n{p}" for p in chance.sample(range(n), min(n, chance.randint(0, 3)))] for n in range(25)}
    rows = draw([SubMission(name, "", "", "", 1, others) for name, others in parents.items()])
    assert read_edges(rows) == {(parent, name) for name, others in parents.items() for parent in others}
