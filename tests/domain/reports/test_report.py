import pytest

HOSTILE = "<script>alert(1)</script> | *a* [b](c) @team \\e[31m"


@pytest.fixture
def eventful(repo, monkeypatch):
    repo.mission(f"""
        gates:
          moody: {{run: exit $EXIT_WITH}}
          broken: {{run: "false"}}
          cover: {{measure: cat cover, min: 10}}
        sub_missions:
          a: {{title: "{HOSTILE}", gates: {{unit: ls}}}}
    """).write("cover", "5").write("tests/test_old.py", "def test_old(): ...\n")
    repo.write("tests/test_cart.py", "def test_price(): ...\ndef test_tax(): ...\n").commit().ok("start", "a")
    repo.ok("baseline")
    repo.replace("mission.yaml", "unit: ls", "unit: pwd").approve()
    (repo / "tests/test_old.py").unlink()
    repo.write("cover", "20").write("tests/test_cart.py", "def test_tax(): pass\n")
    for code in "10":
        monkeypatch.setenv("EXIT_WITH", code)
        repo("run")
    repo.ok("accept-risk", "broken", "--reason", "Mended next week", "--confirm")
    repo("run")
    return repo.approve("integrity")


def test_what_a_reviewer_must_not_miss_comes_first(eventful):
    report = eventful.ok("report").out
    top = report.partition("## M: ")[0]
    assert top.startswith("# gatedeck report: Done, with 1 accepted risk")
    for row in (
        "accepted risk | M/broken",
        "flaky | M/moody",
        "a gate unit changed; approved by Reviewer",
        r"tests/test\_old.py",
        r"test\_price",
    ):
        assert row in top
    assert "tax" not in top
    assert "| M/cover | 5 | 20 | min 10 | measured |" in report
    commit = eventful.git("rev-parse", "HEAD")[:8]
    assert f"| M/a/unit | passed | pwd | 0 | {commit} + edits | Reviewer |" in report


def test_it_agrees_with_status(eventful):
    result = eventful.write("cover", "21")("report")
    assert result.code == 1
    assert "Not done" in result.out
    for gate in eventful.gates().values():
        assert f"| {gate['id']} | {gate['state']} |" in result.out


def test_users_text_stays_text(eventful):
    markdown, page = eventful("report").out, eventful("report", "--format", "html").out
    assert r"\<script\>alert(1)\</script\> \| \*a\* \[b\](c)" in markdown
    assert "@team" not in markdown
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert "http" not in page
    assert "\x1b" not in markdown + page


def test_it_writes_only_where_told_and_over_nothing_else(eventful, tmp_path):
    before = eventful.git("status", "--porcelain")
    for _ in range(2):
        assert eventful.ok("report", "-o", tmp_path / "out.html").out == ""
    assert (tmp_path / "out.html").read_text().startswith("<!doctype html>")
    (tmp_path / "notes.md").write_text("mine")
    assert eventful("report", "-o", tmp_path / "notes.md").code == 1
    assert ((tmp_path / "notes.md").read_text(), eventful.git("status", "--porcelain")) == ("mine", before)
