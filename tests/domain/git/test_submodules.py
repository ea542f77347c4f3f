"""Patterns, fences and forbidden paths reach into submodules."""

import pytest
from repo import Repo


@pytest.mark.parametrize(
    ("scope", "state"),
    [
        ("paths: ['**/*.py']", "stale"),
        ("paths: [lib/deep/d.py]", "stale"),
        ("paths: [app/**]", "passed"),
        ("paths: ['**', '!lib/**']", "passed"),
        ("exclude_paths: [lib/**]", "passed"),
        ("exclude_paths: [lib/src/**]", "stale"),
    ],
)
def test_an_edit_inside_makes_stale_the_gates_that_could_see_it(outer, scope, state):
    outer.mission(f"gates: {{t: {{run: ls, {scope}}}}}").commit().ok("run")
    assert outer.problems("warning") == []
    assert outer.write("lib/deep/d.py", "new").state("t") == state


def test_no_setting_hides_a_new_file_inside(outer):
    outer.mission("gates: {t: ls}").commit().ok("run")
    outer.git("config", "--global", "status.showUntrackedFiles", "no")
    outer.git("config", "--global", "diff.ignoreSubmodules", "all")
    assert outer.write("lib/deep/new.py").state("t") == "stale"


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize(
    ("path", "fault"),
    [
        ("lib/src/l.py", "nothing out of bounds"),
        ("lib/other.py", "outside the fence: lib/other.py"),
        ("lib/secret.txt", "forbidden: lib/secret.txt"),
        ("lib/.env", "forbidden: lib/.env"),
    ],
)
def test_the_scope_gate_judges_each_file_inside(outer, path, fault, is_committed):
    outer.mission("allowed_paths: [lib/src/**]\nforbidden_paths: [secret.txt, .env]").commit().ok("start", "M")
    outer.write(path, "new")
    if is_committed:
        Repo(outer / "lib").write("src/l.py", "newer").commit()
        outer.commit()
    assert fault in outer.gate("scope")["reason"]
    assert path in outer("why", "scope").out or outer.state("scope") == "passed"


def test_the_scope_gate_looks_into_a_nested_submodule(outer):
    outer.mission("forbidden_paths: [d.py]").commit().ok("start", "M")
    assert "forbidden: lib/deep/d.py" in outer.write("lib/deep/d.py", "new").gate("scope")["reason"]


def test_a_commit_of_a_forbidden_file_inside_is_refused(outer):
    outer.mission("forbidden_paths: [lib/secret.txt]").commit()
    Repo(outer / "lib").write("secret.txt", "new").commit()
    assert outer("hook", "commit").code == 0
    outer.git("add", "lib")
    assert "out of bounds" in outer("hook", "commit").text


@pytest.mark.parametrize(
    ("bounds", "state"),
    [
        ("allowed_paths: [lib/**]", "passed"),
        ("allowed_paths: [lib/src/**]", "failed"),
        ("forbidden_paths: [lib/secret.txt]", "failed"),
        ("forbidden_paths: [app/**]", "passed"),
    ],
)
def test_any_file_may_have_changed_in_a_submodule_that_is_not_checked_out(outer, bounds, state):
    outer.mission(bounds).commit().switch("-c", "work")
    Repo(outer / "lib").write("src/l.py", "new").commit()
    assert outer.commit().state("scope") == "passed"
    outer.git("submodule", "deinit", "--all")
    assert outer.state("scope") == state


def test_a_submodule_in_a_siblings_fence_is_that_siblings(outer):
    subs = "sub_missions: {a: {allowed_paths: [app/**], gates: {t: ls}}, b: {allowed_paths: [lib/**], gates: {t: ls}}}"
    outer.mission(subs).commit().ok("start", "a")
    outer.ok("start", "b")
    outer.ok("run")
    outer.write("lib/src/l.py", "new")
    assert [outer.state(name) for name in ("a/t", "a/scope", "b/t", "b/scope")] == [
        "passed",
        "passed",
        "stale",
        "passed",
    ]


def test_validate_says_that_only_a_whole_submodule_can_be_protected(outer):
    assert "list `/lib`" in outer.mission("protected_paths: [lib/secret.txt]\ngates: {t: ls}").problems("warning")[0]
    assert outer.mission("protected_paths: [/lib]\ngates: {t: ls}").problems("warning") == []


def test_validate_finds_a_registered_function_under_any_setting(outer):
    outer.mission("gates: {t: ls}").write("a.py", "def total(): pass").write("lib/src/l.py", "def inner(): pass")
    functions = "[{name: total, module: a}, {name: inner, module: l}, {name: gone, module: a}]"
    outer.write(".mission/interfaces/API_REGISTRY.yaml", f"public_api: {{functions: {functions}}}")
    outer.git("config", "submodule.recurse", "true")
    (warning,) = outer.problems("warning")
    assert "no source file has 'gone'" in warning


def test_a_submodule_with_a_damaged_git_folder_is_not_checked_out(outer):
    outer.mission("gates: {t: ls}").commit()
    (outer / "lib/.git").unlink()
    (outer / "lib/.git").mkdir()
    assert "lib (a submodule that is not checked out)" in outer.gate("t")["reason"]
