"""A scope has the files that its symbolic links lead to."""

import os

import pytest


def linked(repo, paths, links):
    repo.files("web/a.txt", "common/s.txt", "other/o.txt").mission(f"gates: {{t: {{run: ls, paths: [{paths}]}}}}")
    for link, target in links.items():
        (repo / link).symlink_to(target)
    return repo


@pytest.mark.parametrize(
    ("paths", "links"),
    [
        ("web/**", {"web/s": "../common/s.txt"}),
        ("web/**", {"web/c": "../common"}),
        ("web/**/*.txt", {"web/c": "../common/"}),
        ("web/**", {"web/s": "../via/s.txt", "via": "common"}),
        ("web/**", {"web/m": "../more", "more/s": "../common/s.txt"}),
        ("web/**", {"web/s": "../common/s.txt", "web/loop": "loop", "web/out": "../../x", "web/gone": "../gone"}),
    ],
)
def test_an_edit_behind_a_link_makes_a_pass_stale(repo, paths, links):
    (repo / "more").mkdir()
    linked(repo, paths, links).ok("run")
    repo.commit().ok("check", "--staged")
    assert repo.write("other/o.txt", "new").state("t") == "passed"
    assert repo.write("common/s.txt", "new").state("t") == "stale"


def test_a_link_that_the_patterns_do_not_match_adds_nothing(repo):
    linked(repo, "web/**/*.txt", {"web/s.md": "../common/s.txt"}).commit().ok("run")
    assert repo.write("common/s.txt", "new").state("t") == "passed"


def test_a_clone_without_links_has_the_same_scope(repo):
    linked(repo, "web/**", {"web/s": "../common/s.txt"}).ok("run")
    clone = repo.commit().clone("clone", "-c", "core.symlinks=false")
    assert not os.path.islink(clone / "web/s")
    assert clone.state("t") == "passed"


def test_a_link_can_lead_into_a_submodule(outer):
    linked(outer, "web/**", {"web/l": "../lib/src/l.py"}).commit().ok("run")
    assert outer.write("lib/src/l.py", "new").state("t") == "stale"
