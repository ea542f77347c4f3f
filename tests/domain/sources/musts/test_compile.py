"""MUSTS.yml manifests and musts' ledgers, with the right result where musts says clean wrongly."""

import json
import os
import shutil

import pytest
from gatedeck.domain.sources.musts.scope_hash import RecordedPasses, scope_hash
from gatedeck.domain.workspace import Workspace
from repo import Repo

FACT = "uses: agent, with: {facts: [It is tidy]}"
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(40)
# Of the check `t` below, over one file src/a.txt that holds "hi\n".
VECTOR = "0267b89c69d4df6b37178fddc26c1b911846b733afc2d4109d4101e701e1ae72"


def manifest(repo, folder="", **checks):
    lines = [f"  {name}: {{{body}}}" for name, body in checks.items()]
    return repo.write(os.path.join(folder, "MUSTS.yml"), "\n".join(["checks:", *lines, ""]))


def command(run, more=""):
    return f"uses: command, with: {{run: '{run}'}}, {more}"


def scope(repo, gate):
    return repo("why", gate, "--json").json["scope"]["files"]


@pytest.fixture
def tool(tmp_path, monkeypatch):
    """Makes a stand-in program that notes its arguments, one a line, and exits as told."""

    def make(name, code=0):
        path = tmp_path / "bin" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" >> {path}.calls\nexit {code}\n')
        path.chmod(0o755)
        return path.with_suffix(".calls")

    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    return make


def test_manifests_alone_are_a_workspace(repo):
    manifest(manifest(repo.files("a", "Web/Cart/b"), fmt=command("ls")), "Web/Cart", unit=command("test -f Web/Cart/b"))
    assert list(repo.gates()) == ["root/fmt", "Web/Cart/unit"]
    assert (repo("check").code, Repo(repo / "Web/Cart")("run").code, repo("check").code) == (1, 0, 0)
    assert [gate["state"] for gate in repo.write("a", "2").gates().values()] == ["stale", "passed"]
    assert (repo("check", "Web/Cart").code, repo("check", "root").code, repo("report").code) == (0, 1, 1)


@pytest.mark.parametrize("folder", ["", "pkg/"])
@pytest.mark.parametrize(
    ("pattern", "matched"),
    [
        ("*.py", [".hidden.py", "a.py"]),
        ("**/*.py", [".hidden.py", "SRC/C.PY", "a.py", "src/b.py", "src/deep/d.py"]),
        ("src/*", ["SRC/C.PY", "src/b.py"]),
        ("src/**", ["SRC/C.PY", "src/b.py", "src/deep/d.py"]),
        ("src/**/?.py", ["SRC/C.PY", "src/b.py", "src/deep/d.py"]),
        ("{a,e}.{py,js}", ["a.py", "e.js"]),
        ("[a-d].*", ["a.py"]),
        ("src", []),
        ("src/", []),
        ("/src/**", []),
        ("./src/**", []),
    ],
)
def test_globs_are_musts_own(repo, folder, pattern, matched):
    repo.files(*(folder + path for path in ("a.py", ".hidden.py", "e.js", "src/b.py", "SRC/C.PY", "src/deep/d.py")))
    if not (repo / folder / "SRC").samefile(repo / folder / "src"):
        manifest(repo.files("elsewhere/x.txt"), folder, c=command("ls", f'paths: "{pattern}"'))
        assert scope(repo, "c") == [folder + path for path in matched]
        assert (repo("run").code, repo.state("c")) == ((0, "passed") if matched else (1, "error"))


@pytest.mark.parametrize(
    ("check", "said"),
    [
        (f'{FACT}, paths: "!gen/**"', "exclude_paths"),
        (f'{FACT}, paths: " "', "must not be empty"),
        (f'{FACT}, paths: "{{a"', "not closed"),
        (f"{FACT}, path: src", "did you mean 'paths'"),
        ("uses: agent, with: {facts: []}", "at least 1"),
        ("uses: agent", "with.facts is missing"),
        ("uses: cargo/test, with: {features: all}", "it takes no key"),
        ("uses: cargo/tset", "did you mean 'cargo/test'"),
        ("uses: command, run: ls", "no effect here"),
        ("uses: command, with: {timeout: 5}", "needs `run`"),
        ("uses: bazel/test, with: [a]", "must be a map"),
    ],
)
def test_a_bad_check_is_an_error_and_other_manifests_stay_on_show(repo, check, said):
    manifest(manifest(repo.files("a", "sub/b"), c=check), "sub", ok=FACT)
    assert any(said in error and error.startswith("MUSTS.yml:2:") for error in repo.problems("error")), repo(
        "validate"
    ).out
    assert (repo("check").code, list(repo.gates())) == (2, ["sub/ok"])


def test_a_carve_out_is_explained_and_its_gap_is_warned_of(repo):
    manifest(repo.files("a", "sub/b.rs", "sub/c.md"), tidy=FACT, all=command("ls"))
    manifest(repo, "sub", rust=f"{FACT}, paths: '*.rs'", own=command("pwd"))
    assert (scope(repo, "tidy"), scope(repo, "root/all")) == (["a"], ["a", "sub/b.rs", "sub/c.md"])
    [warning] = repo.problems("warning")
    assert "no agent check covers 1 file of root/tidy" in warning
    assert "sub/c.md" in warning
    assert "2 files by 'sub/**' (carved out by sub/MUSTS.yml)" in repo("why", "tidy").out


def test_why_names_the_rule_for_a_file(repo):
    repo.files("src/a.py", "src/snap/x.png", "src/snap/keep.png", "src/gen/g.py", "src/x.log", "doc.md")
    repo.write(".gitignore", "*.log\n").write(".mustsignore", "# pictures\r\n*.png\r\n").write(
        "src/snap/.mustsignore", "!/keep.png"
    )
    manifest(repo, c=f"{FACT}, paths: src/**, exclude_paths: src/gen/**")
    rules = {
        "src/a.py": (True, "'src/**' (paths) matches"),
        "src/snap/x.png": (False, "'*.png' (.mustsignore:2) takes it out"),
        "src/snap/keep.png": (
            True,
            "'src/**' (paths) matches, and '!/keep.png' (src/snap/.mustsignore:1) brings it back",
        ),
        "src/gen/g.py": (False, "'src/gen/**' (exclude_paths) takes it out"),
        "src/x.log": (False, "git ignores it"),
        "doc.md": (False, "no pattern of `paths` matches"),
    }
    assert {
        file["path"]: (file["in_scope"], file["rule"]) for file in repo("why", "c", *rules, "--json").json["files"]
    } == rules


def test_only_real_build_output_is_ignored_and_tracked_files_count(repo):
    repo.files("target/x", "node_modules/m/MUSTS.yml", "src/target/real.rs", "bazel-notes.md", "kept.log")
    (repo / "bazel-out").symlink_to("target")
    manifest(repo, c=FACT).commit().write(".git/info/exclude", "*.log")
    assert scope(repo, "c") == ["bazel-notes.md", "kept.log", "src/target/real.rs"]


def test_ignore_files_above_the_root_do_not_count(repo, tmp_path):
    for name in (".gitignore", ".mustsignore"):
        (tmp_path / name).write_text("*\n")
    assert scope(manifest(repo.files("a"), c=FACT), "c") == ["a"]


def test_a_comment_a_sibling_or_an_unrelated_rule_reopens_nothing(repo):
    manifest(repo.files("src/a"), c=command("ls", "paths: src/**")).ok("run")
    manifest(repo, other=FACT, c=command("ls", "paths: [src/**]")).write(".mustsignore", "docs/\n")
    assert repo.replace("MUSTS.yml", "checks:", "version: 1\n# why\nchecks:").state("c") == "passed"


def test_a_nested_workspace_keeps_its_manifests_and_lends_its_files(repo):
    manifest(manifest(repo.files("a", "fixture/b", "fixture/.musts/ledger/.keep"), c=FACT), "fixture", inner=FACT)
    assert (list(repo.gates()), scope(repo, "c")) == (["root/c"], ["a", "fixture/b"])
    assert list(Repo(repo / "fixture").gates()) == ["root/inner"]


def test_a_linked_worktree_is_its_own_root_and_a_submodule_is_not(repo, tmp_path):
    manifest(repo.files("a"), c=FACT).commit()
    repo.git("submodule", "add", "-q", Repo.create(tmp_path / "library").files("x").commit().root, "lib")
    repo.git("worktree", "add", "-q", "inside")
    assert Workspace.open(repo / "lib").root == str(repo.root.resolve())
    assert Workspace.open(repo / "inside").root == str((repo / "inside").resolve())


LOSSES = {
    "deleted": lambda repo: (repo / "sub/MUSTS.yml").unlink(),
    "check removed": lambda repo: manifest(repo, "sub", other=command("ls")),
    "hidden": lambda repo: repo.write(".mustsignore", "sub/MUSTS.yml"),
    "stray .musts": lambda repo: repo.write("sub/.musts/x"),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_dropping_a_check_that_has_records_needs_a_human(repo, loss):
    manifest(manifest(repo.files("a", "sub/b"), c=command("ls")), "sub", hard=command("false"))("run")
    LOSSES[loss](repo.commit())
    assert (repo("run").code, repo.gate("MUSTS/plan")["waiting_on"]) == (1, "human")
    repo.approve("MUSTS").ok("check")


def test_deleting_a_whole_package_needs_nobody(repo):
    manifest(manifest(repo.files("a", "sub/b"), c=command("ls")), "sub", hard=command("false"))("run")
    shutil.rmtree(repo / "sub")
    repo.ok("run")


def test_a_misnamed_ignored_or_linked_manifest_is_not_passed_over(repo):
    manifest(manifest(repo.files("a/1", "b/1", "c/1"), "a", x=FACT), "b", y=FACT).write(".gitignore", "b/MUSTS.yml\n")
    (repo / "c/MUSTS.yml").symlink_to("../a/MUSTS.yml")
    assert list(repo.gates()) == ["a/x", "b/y", "c/x"]
    assert "only under the name MUSTS.yml" in repo.write("d/musts.yaml").problems("error")[0]


def test_task_ids_name_gates_and_one_answer_closes_one_check(repo, tool):
    calls = tool("cargo")
    manifest(repo.files("a/b/1", "a-b/1", "1"), one=FACT, two=FACT, t="uses: cargo/test")
    manifest(manifest(repo, "a/b", t="uses: cargo/fmt"), "a-b", t="uses: cargo/fmt")
    assert [run["id"] for run in repo.ok("run", "cargo-test-root", "--json").json["runs"]] == ["root/t"]
    assert len(repo.ok("run", "cargo-fmt-a-b", "--json").json["runs"]) == 2
    assert calls.read_text().split() == ["test", "--workspace", "fmt", "--check"]
    assert "name one: root/one, root/two" in repo("evidence", "agent-root", "--text", "Fine").err
    repo.ok("evidence", "one", "--text", "Fine")
    assert (repo.state("one"), repo.state("two")) == ("passed", "pending")


def test_a_log_is_refused_with_the_line_to_run(repo, tmp_path):
    (tmp_path / "log").write_text("test result: ok.")
    result = manifest(repo.files("a"), t="uses: cargo/test")(
        "evidence", "cargo-test-root", "--text", "ok", "--asset", tmp_path / "log"
    )
    assert result.code == 1
    assert "gatedeck run root/t" in result.err


def test_bazel_credits_only_what_it_built(repo, tool):
    calls = tool("bazel")
    manifest(
        repo.files("1", "app/1"),
        a="uses: bazel/build, with: {target: '//:a'}",
        b="uses: bazel/build, with: {target: '//x:b; c'}",
    )
    manifest(repo, "app", deep="uses: bazel/build, with: {target: //app}")
    repo.ok("run", "bazel-build-app")
    repo.ok("run", "bazel-build-root--a")
    assert [gate["state"] for gate in repo.gates().values()] == ["passed", "pending", "passed"]
    repo.ok("run")
    assert calls.read_text().splitlines() == ["build", "//app", "build", "//:a", "build", "//x:b; c"]


@pytest.mark.parametrize(
    ("targets", "code", "state"),
    [("['//...']", 4, "passed"), ("['//...', //a:t]", 4, "failed"), ("['//...']", 3, "failed")],
)
def test_no_tests_is_no_fault_of_a_wildcard_alone(repo, tool, targets, code, state):
    tool("bazel", code)
    manifest(repo.files("1"), t=f"uses: bazel/test, with: {{targets: {targets}}}")("run")
    assert repo.state("t") == state


@pytest.mark.skipif(not shutil.which("cargo-clippy") or not shutil.which("cargo-fmt"), reason="cargo is not installed")
def test_real_cargo(repo):
    repo.write("Cargo.toml", '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n')
    manifest(repo, **{name: f"uses: cargo/{name}, paths: src/**" for name in ("fmt", "clippy", "test")})
    repo.write("src/lib.rs", "pub fn one() -> u8 { return 1; }\n#[test]\nfn t() { assert_eq!(one(), 2); }\n")("run")
    assert [gate["state"] for gate in repo.gates().values()] == ["failed"] * 3
    repo.write("src/lib.rs", "pub fn one() -> u8 {\n    1\n}\n#[test]\nfn t() {\n    assert_eq!(one(), 1);\n}\n").ok(
        "run"
    )


@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [
        ("screenshot", PNG, b"text"),
        ("video", b"\0\0\0\x18ftypmp42" + bytes(40), PNG),
        ("logs", b"started\n", PNG),
        ("accessibility-tree", b"{}", b"{"),
        ("mav-report", b'{"status": "passed"}', b'{"status": "FAILED"}'),
    ],
)
def test_mav_assets_are_checked_by_content(repo, tmp_path, kind, good, bad):
    manifest(repo.files("1"), ui=f"uses: mav/expect, with: {{evidence: [{kind}]}}")
    for content, code in ((bad, 1), (b"", 1), (good, 0)):
        (tmp_path / "asset.png").write_bytes(content)
        assert repo("evidence", "mav-expect-root", "--text", "Seen", "--asset", tmp_path / "asset.png").code == code


def test_jev_blocks_as_an_agents_judgment_even_in_shadow_mode(repo):
    manifest(
        repo.files("1"), q="uses: jev, with: {ask: x, expect: no, mode: shadow, question: {instructions: It cheats.}}"
    )
    assert (repo("check").code, repo.gate("q")["title"]) == (1, "This is false of each file: It cheats.")
    assert repo("evidence", "jev-root-q").code == 2
    repo.ok("evidence", "jev-root-q", "--text", "No file cheats")


def test_a_missions_work_answers_only_for_folder_gates_that_it_touched(repo):
    manifest(manifest(repo.files("a/1", "b/1"), "a", t=command("ls a")), "b", t=command("false"))
    repo.mission("gates: {own: pwd}").commit().ok("start")
    assert [run["id"] for run in repo.write("a/1", "2").ok("complete", "--json", "-j1").json["runs"]] == [
        "M/own",
        "a/t",
    ]
    assert (repo("check", "M").code, repo("check").code) == (0, 1)
    assert "gate b/t changed after work started" in manifest(repo, "b", t=command("true")).gate("plan")["reason"]


def test_staged_judges_the_staged_manifest_and_content(repo):
    manifest(repo.write("a", "good"), c=command("grep good a")).commit().ok("run")
    repo.write("a", "bad").git("add", "a")
    assert (repo.write("a", "good")("check").code, repo("check", "--staged").code) == (0, 1)
    manifest(repo.write("a", "bad"), c=command("true")).approve("MUSTS").ok("run")
    assert repo("check", "--staged").code == 1


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".musts/ledger/root%2Ft", f"{VECTOR}\r\n"),
        (
            ".musts/ledger.lock.yaml",
            f'version: 1\nsatisfied:\n- {{check: "root/t", scope_hash: "{VECTOR}"}}\n- {{check: root/t, scope_hash: "00"}}\n',
        ),
    ],
)
def test_a_command_that_musts_recorded_is_unconfirmed(repo, tool, path, text):
    tool("cargo", 1)
    manifest(repo.write("src/a.txt", "hi\n"), t='uses: cargo/test, paths: ["src/**"]').write(path, text).commit()
    assert (repo.state("t"), repo("check").code) == ("unconfirmed", 1)
    assert (repo.write("src/a.txt", "ho\n").state("t"), repo.gate("t")["changed"]) == ("stale", None)
    repo.write("src/a.txt", "hi\n")("run")
    assert repo.state("t") == "failed"
    assert repo.git("status", "--porcelain", ".musts") == ""


def musts_would_record(repo, files, legacy=False):
    """The hash of the root check `c: {FACT}`, worked out here from musts' description of it."""
    from blake3 import blake3

    def h(data):
        return blake3(data).hexdigest()

    declaration = h(b'c\0agent\0{"facts":["It is tidy"]}\0\1\1'), h(b"builtin")
    ending = (h((repo / "MUSTS.yml").read_bytes()), h(b"")) if legacy else declaration
    pairs = sorted(f"{path.lower()}\0{h((repo / path).read_bytes())}\0" for path in files)
    return h("".join([*pairs, *(f"{part}\0" for part in (*ending, "sub/MUSTS.yml"))]).encode())


@pytest.mark.parametrize("legacy", [False, True])
def test_a_judgment_that_musts_recorded_counts_for_musts_own_file_set(repo, legacy):
    repo.files("B.txt", "a.txt", "Été.txt", "src/target/x", "sub/1", "kept.log").write(".mustsignore", "*.tmp").files(
        "x.tmp"
    )
    (repo / "link").symlink_to("a.txt")
    manifest(manifest(repo, c=FACT), "sub", d=FACT).commit().write(".gitignore", "*.log")
    recorded = musts_would_record(
        repo, ["B.txt", "a.txt", "Été.txt", "MUSTS.yml", ".mustsignore", ".gitignore"], legacy
    )
    repo.write(".musts/ledger/root%2Fc", recorded).mission("gates: {t: ls}").ok("decide", "Ours")
    assert (repo.state("c"), repo.gate("c")["reason"]) == ("passed", "musts recorded a pass for these files")
    repo.ok("evidence", "root/c", "--text", "Untidy", "--fail")
    assert repo.state("c") == "failed"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".musts/ledger/root%2Fc", ""),
        (".musts/ledger/root%2Fc", f"<<<<<<< HEAD\n{VECTOR}\n=======\n{VECTOR}\n>>>>>>> b\n"),
        (
            ".musts/ledger.lock.yaml",
            "version: 1\nsatisfied:\n<<<<<<< HEAD\n- {check: a, scope_hash: b}\n=======\n>>>>>>> b\n",
        ),
        (".musts/ledger.lock.yaml", "satisfied: [a]\n"),
    ],
)
def test_a_damaged_ledger_of_musts_is_named_and_the_gates_stay_on_show(repo, path, text):
    manifest(repo.files("a"), c=FACT).write(path, text)
    assert repo.problems("error")[0].startswith(path)
    assert repo.state("c") == "pending"


def test_the_real_hash_of_bazelqueue(corpus):
    repo = corpus("bazelqueue")
    gate = next(status.gate for status in Workspace.open(repo.root).board().gates if status.id == "root/distribution")
    digests = {
        ".github/workflows/ci.yml": "bfb6fd9f523d72a700bd1a14f5075f5bace806ab97f176467d632c5bbc7a8483",
        ".github/workflows/release-plz.yml": "c7d6d6a782ba4b45e7014a15b433d237aeb9be5e5b88b959e1cd0de5433c122b",
        ".github/workflows/release.yml": "8534aca196adba2d9372228f5c64fede463e611d1fc0f6d9424e27a7b7761f63",
        "dist-workspace.toml": "2e3bb8466a7f43f1f863721220019f79e0982b9513ef61ac0070171318a7d27c",
        "packaging/homebrew/bazelqueue.rb.in": "47e424319fff02130a462fb724aeabceb9cc9bad4475554bdc23560ac859e7da",
        "packaging/smoke.sh": "f9ccfa65e5f4472298d4aa4e8be8df449419d3ecbffcbf7016d57f1d0187be74",
        "release-plz.toml": "a68085fbb8ccccfb5ebb2d8297bf01b5d84de30a61342359caf55206fb687cb4",
    }
    assert scope(repo.files(*digests, "src/main.rs"), "distribution") == list(digests)
    recorded = RecordedPasses._make(gate.notes.result_details)
    assert scope_hash(digests, recorded.endings[0]) in recorded.hashes
    assert [gate["kind"] for gate in repo.gates().values()] == ["command"] * 3 + ["judgment"] * 2 + ["integrity"]


def test_musts_own_manifests(corpus):
    repo = corpus("musts")
    protocol = "crates/musts-protocol"
    repo.files(
        f"{protocol}/src/lib.rs", f"{protocol}/Cargo.toml", "tests/data.json", "Cargo.lock", "README.md"
    ).commit()
    assert {gate_id: scope(repo, gate_id) for gate_id in repo.gates().keys() - {"project/integrity"}} == {
        "root/fmt": [f"{protocol}/src/lib.rs"],
        "root/clippy": [f"{protocol}/src/lib.rs", "tests/data.json"],
        "root/test": [f"{protocol}/src/lib.rs", "tests/data.json"],
        "root/self-comparing-assertions": [f"{protocol}/src/lib.rs"],
        f"{protocol}/contract": [f"{protocol}/src/lib.rs"],
    }
    assert (repo.problems("error"), repo.state(f"{protocol}/contract")) == ([], "stale")


def test_the_descriptors_load_and_override_built_ins(corpus):
    repo = corpus("musts-descriptors")
    (repo / ".musts/extensions").mkdir(parents=True)
    repo.git("mv", "cargo", "jev", "eslint-check", ".musts/extensions")
    manifest(repo.files("a"), t="uses: cargo/test", e="uses: eslint/check", j="uses: jev, with: {ask: x}")
    assert [gate["kind"] for gate in repo.gates().values()] == ["extension"] * 3
    assert repo.problems("error") == []
    assert {run["result"] for run in json.loads(repo("run", "--json").out)["runs"]} == {"failed"}
