"""Crowds, kills, full disks and limits: nothing is lost, and looking goes on."""

import itertools
import json
import os
import random
import resource
import shutil
import subprocess
import sys

import pytest
from changes import BASELINE, CART, change, requirement
from driver import dashboard
from long import IS_LONG
from repo import Repo

MISSION = "done_when: [Fine]\nforbidden_paths: [.env]\ngates: {unit: grep good a, look: {judge: agent}, size: {measure: lines_added, max: 9}}"
ACTIONS = [
    "start M",
    "run unit",
    "evidence look --text Fine",
    "approve M --confirm",
    "decide Title",
    "record Why",
    "add part --mission M --test ls",
    "sync notes",
    "export",
    "install claude",
]
LOOKS = ["status", "check", "next", "history", "why unit", "context M", "report", "plan", "agents"]
# Runs a command with each write sabotaged from the Nth on: by a kill, or by the error of a read-only disk.
SABOTEUR = """
import errno, os, sys
from gatedeck.app.cli.main import run_command
root, how, countdown, *words = sys.argv[1:]
countdown = int(countdown)
def sabotage(event, args):
    global countdown
    writes = event in ("os.rename", "os.link", "os.remove", "os.mkdir", "os.chmod") or event == "open" and args[2] & os.O_CREAT
    if writes and str(args[0]).startswith(root) and (countdown := countdown - 1) < 0:
        if how == "kill":
            os.kill(os.getpid(), 9)
        raise OSError(errno.EROFS, "Read-only file system", args[0])
sys.addaudithook(sabotage)
sys.exit(run_command(words))
"""


@pytest.fixture
def shop(repo):
    repo.write("a", "good").write(CART, BASELINE).write("AGENTS.md", "Mine\n").write(
        ".claude/settings.json", '{"a": 1}'
    )
    change(repo.mission(MISSION), delta="## ADDED Requirements\n" + requirement("One")).commit()
    repo.write("a", "good work")("status")
    return repo


def sabotaged(repo, how, countdown, line):
    command = [sys.executable, "-c", SABOTEUR, str(repo.root.resolve()), how, str(countdown), *line.split()]
    return subprocess.run(command, cwd=repo.root, capture_output=True, text=True, stdin=subprocess.DEVNULL)


def files(repo):
    paths = repo.git("ls-files", "-z", "-co", "--exclude-standard", ":!.mission/ledger").split("\0")[:-1]
    return {path: (repo / path).read_bytes() for path in paths}


def copy_of(repo, name):
    return Repo(shutil.copytree(repo.root, repo.root.parent / name))


@pytest.mark.parametrize("line", ACTIONS)
def test_a_kill_at_any_write_leaves_every_file_whole(shop, line):
    whole = copy_of(shop, "whole")
    whole.ok(*line.split())
    before, after = files(shop), files(whole)
    for countdown in itertools.count() if IS_LONG else itertools.count(random.Random(line).randrange(1, 6), 7):
        victim = copy_of(shop, f"victim-{countdown}")
        code = sabotaged(victim, "kill", countdown, line).returncode
        assert all(content in (before.get(path), after.get(path)) for path, content in files(victim).items())
        assert files(victim).keys() >= before.keys()
        assert victim.problems("error") == []
        assert victim("check").code == 1
        if code == 0:
            assert countdown
            break
        assert code == -9


def full_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


@pytest.mark.parametrize("fault", ["full", "read-only"])
def test_where_nothing_can_be_written_acting_fails_cleanly_and_looking_works(shop, fault):
    def attempt(line):
        if fault == "read-only":
            done = sabotaged(shop, fault, 0, line)
            return done.returncode, done.stderr
        process = shop.spawn(*line.split(), preexec_fn=full_disk)
        complaint = process.communicate()[1]
        return process.returncode, complaint

    before = files(shop)
    for line in ACTIONS:
        code, complaint = attempt(line)
        assert code in (1, 2), line
        assert "Traceback" not in complaint, line
        assert "a bug" not in complaint, line
    assert files(shop) == before
    assert shop.records() == []
    shutil.rmtree(shop / ".mission/local")
    for line in LOOKS if IS_LONG else LOOKS[:2] + LOOKS[4:5]:
        assert attempt(line) in ((0, ""), (1, "")), line


def test_sixteen_writers_lose_no_record(shop):
    each = 50 if IS_LONG else 4
    script = f"""
import sys
from gatedeck.domain import api
for number in range({each}):
    api.give_evidence(api.Workspace.open(), "look", text=f"{{sys.argv[1]}} {{number}}")
"""
    writers = [subprocess.Popen([sys.executable, "-c", script, str(n)], cwd=shop.root) for n in range(16)]
    assert [writer.wait() for writer in writers] == [0] * 16
    texts = {json.loads(path.read_text())["data"]["text"] for path in shop.records("evidence")}
    assert len(texts) == 16 * each
    assert shop.state("M/look") == "passed"
    assert shop.problems("error") == []


async def test_two_hundred_commits_beside_a_refreshing_dashboard_all_succeed(shop):
    script = "set -e; for n in $(seq 200); do echo $n > a; git add a; git commit -qm $n; done; git switch -qc last"
    async with dashboard(shop) as ui:
        committer = subprocess.Popen(["sh", "-c", script], cwd=shop.root)
        await ui.until(lambda: committer.poll() is not None)
        assert committer.returncode == 0
        await ui.see(" last ")


def test_a_sparse_clone_agrees_with_a_whole_one(repo):
    repo.files("in/a", "out/b").mission("gates: {unit: ls}").ok("run")
    sparse = repo.commit().clone()
    sparse.git("sparse-checkout", "set", "in", ".mission")
    assert not (sparse / "out").exists()
    assert sparse.state("unit") == "passed"
    assert sparse.write("out/b", "edited").gate("unit")["changed"] == ["out/b"]


def test_autocrlf_links_and_undecodable_names_change_nothing_between_clones(repo):
    repo.write("text", "one\ntwo\n").write(os.fsdecode(b"caf\xe9")).mission("gates: {unit: ls}")
    (repo / "link").symlink_to("text")
    repo.ok("run")
    clone = repo.commit().clone("clone", "--config", "core.autocrlf=true")
    assert b"\r\n" in (clone / "text").read_bytes()
    assert clone.state("unit") == "passed"
    (clone / "link").unlink()
    (clone / "link").symlink_to("elsewhere")
    changed = clone.write(os.fsdecode(b"caf\xe9"), "2").gate("unit")["changed"]
    assert changed == [os.fsdecode(b"caf\xe9"), "link"]
    assert "caf" in clone("check").out


def small_memory():
    resource.setrlimit(resource.RLIMIT_AS, (600 * 2**20,) * 2)


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40))
PAST_A_LIMIT = {
    "aliases": ("mission.yaml", lambda: BOMB, "1,000,000 values"),
    "nesting": ("MUSTS.yml", lambda: "checks: " + "[" * 100_000, "nest"),
    "size": ("changes/big/tasks.md", lambda: "- [ ] x\n" * 2_200_000, "16 MiB"),
    "wildcards": (
        "mission.yaml",
        lambda: "mission: {gates: {t: {run: ls, paths: ['" + "*a" * 40 + "']}}}",
        "10 wildcards",
    ),
    "record": (".mission/ledger/x.001.run.y.z.json", lambda: "[" * 1_000_000, "damaged record"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_what_is_past_a_limit_is_refused_in_little_memory(repo, limit):
    path, content, said = PAST_A_LIMIT[limit]
    process = repo.write(path, content()).spawn("validate", preexec_fn=small_memory)
    assert said in process.communicate(timeout=60)[0]
    assert process.returncode == 2


@pytest.mark.parametrize("filler", [" ", "-", "1", "<!--", "> ", "#"])
def test_a_very_long_line_of_markdown_is_read_to_its_end(repo, filler):
    """Were a pattern to try each start in it anew, this would take hours."""
    long = filler * 200_000
    lines = f"x{long}y\n\n## a{long}y\n\n- [ ] a{long}y\n\n- [{long}y\n\n{' ' * 200_000}y\n\n"
    repo.write("changes/long/tasks.md", f"{lines}- [x] last\n").write("changes/long/proposal.md", lines)
    repo.write("changes/long/specs/a/spec.md", f"## REMOVED Requirements\n{lines}## RENAMED Requirements\n{lines}")
    assert "1 of 2 tasks done" in repo.spawn("status").communicate(timeout=120)[0]


@pytest.mark.parametrize(
    "path", ["../outside/secret.md", "link/secret.md", "file-link.md", "a/../../outside/secret.md"]
)
@pytest.mark.parametrize("use", ["tasks: {}", "gates: {{t: {{file: {}, contains: s3cr3t}}}}"])
def test_no_path_in_a_definition_reads_outside_the_workspace(repo, tmp_path, path, use):
    Repo(tmp_path).write("outside/secret.md", "- [x] s3cr3t, hidden\n")
    (repo.files("a/f") / "link").symlink_to(tmp_path / "outside")
    (repo / "file-link.md").symlink_to(tmp_path / "outside/secret.md")
    result = repo.mission(use.format(path))("check", "--json")
    assert result.code
    assert "hidden" not in result.text
    assert "the workspace" in result.out
