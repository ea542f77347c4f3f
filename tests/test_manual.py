"""The manual's commands and examples do what it says."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from gatedeck.app.cli.registry import COMMANDS, INTERNAL
from gatedeck.app.dashboard.keys import every_key
from gatedeck.app.settings import read_settings, settings_file
from repo import GATEDECK, wait_until

from docs import PROJECT, examples

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]


@pytest.fixture(autouse=True)
def on_the_path(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(GATEDECK).parent}{os.pathsep}{os.environ['PATH']}")


def test_the_tutorial_prints_what_it_shows(tmp_path):
    page = (PROJECT / "docs/tutorial.md").read_text()
    steps = re.findall(r"(?ms)^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```$)?", page)
    script = "echo @@@\n".join(commands for commands, _ in steps)
    done = subprocess.run(["bash", "-c", script], cwd=tmp_path, stdout=-1, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0, done.stdout
    assert sum(bool(shown) for _, shown in steps) == page.count("```text")
    for (_, shown), printed in zip(steps, done.stdout.split("@@@"), strict=True):
        assert [line for line in shown.splitlines() if line not in printed] == [], printed
        assert not re.search("^(gatedeck|fatal|error):", printed, re.MULTILINE), printed


def test_the_example_definitions_are_valid(repo):
    for file, text in examples("docs/formats.md").items():
        repo.write(file, text)
    repo.files("web/cart.ts", "src/models/cart.py", "src/routes/cart.py", "Makefile").commit()
    assert repo("validate", "--strict").code == 0
    assert {"SHOP/size", "SHOP/review", "SHOP/models/unit", "web/lint", "web/wording"} <= repo.gates().keys()
    assert {"project/tests", "project/web", "project/scope"} <= repo.gates().keys()


def test_the_api_example_completes_what_is_ready(repo):
    repo.mission("sub_missions:\n  a: {gates: {t: 'true'}}\n  b: {gates: {t: 'false'}}").files("a.py").commit()
    printed = [
        subprocess.check_output([sys.executable, "-c", examples("docs/api.md")["work.py"]], cwd=repo.root, text=True)
        for _ in "ab"
    ]
    assert printed == [
        "M/a is done\nall done: False\n",
        "M/b is not done\nM/b/t failed gatedeck run M/b/t\nall done: False\n",
    ]


def test_the_workflow_fails_a_branch_that_weakens_a_gate(repo, tmp_path):
    (workflow,) = examples("docs/trust.md").values()
    step = yaml.safe_load(workflow)["jobs"]["verify"]["steps"][-1]["run"]
    repo.mission("gates: {t: test -f a.py}").files("a.py").commit()
    repo.git("update-ref", "refs/remotes/origin/main", "HEAD")
    repo.git("switch", "-q", "--detach")
    env = os.environ | {"GITHUB_ACTIONS": "true", "BASE": "origin/main", "RUNNER_TEMP": str(tmp_path)}
    assert subprocess.run(step, shell=True, cwd=repo.root, env=env, capture_output=True).returncode == 0
    repo.mission("gates: {t: 'true'}").commit()
    done = subprocess.run(step, shell=True, cwd=repo.root, env=env, capture_output=True, text=True)
    assert done.returncode == 1
    assert "::error" in done.stdout + done.stderr
    assert "<failure" in (tmp_path / "gates.xml").read_text()


def test_the_tmux_settings_show_the_line_and_a_popup_that_closes_on_a_jump(repo, tmux, tmp_path):
    """The outer pane is the user's terminal, with a client of the inner session in it."""
    root = tmp_path / "it's a $shop"
    repo.mission("gates: {t: 'true'}").files("a.py").commit().root.rename(root)
    (settings := tmp_path / "tmux.conf").write_text(examples("docs/agents.md")["~/.tmux.conf"])
    tmux("new-session", "-d", "-s", "terminal", "-x", 120, "-y", 40, "sh")
    tmux("source-file", settings)
    tmux("set", "-g", "status-interval", 1)
    tmux("new-session", "-d", "-s", "inner", "-c", root, "sh")
    tmux("new-window", "-d", "-t", "inner", "-c", root, "sh")
    hook = """echo '{"session_id": "s1"}' | gatedeck hook prompt --agent claude; echo the agent\\'s screen"""
    tmux("send-keys", "-t", "%2", hook, "Enter")
    socket = tmux("display-message", "-p", "#{socket_path}").strip()
    tmux("send-keys", "-t", "%0", f"TMUX= tmux -u -S {shlex.quote(socket)} attach -t inner", "Enter")
    tmux.see("M 0/1 ● 1 working")
    tmux("send-keys", "-t", "%0", "C-b", "g")
    tmux.see("1 Plan", "working")
    tmux("send-keys", "-t", "%0", "5", "Enter")
    wait_until(lambda: "1 Plan" not in tmux("capture-pane", "-p", "-t", "%0"))
    tmux.see("the agent's screen")


def test_the_example_settings_are_taken(repo):
    Path(settings_file()).parent.mkdir(parents=True)
    Path(settings_file()).write_text(*examples("docs/dashboard.md").values())
    assert every_key(read_settings().keys)["run"].key == "ctrl+r"


def test_every_key_is_listed():
    page = (PROJECT / "docs/dashboard.md").read_text()
    assert [name for name in every_key({}) if f"`{name}`" not in page] == []


def test_every_command_is_listed_with_options_that_it_has(repo):
    rows = re.findall(r"(?m)^\| (`[a-z].*?) \|.*\| (.*?) ?\|$", (PROJECT / "docs/commands.md").read_text())
    listed = {name: options for names, options in rows for name in re.findall(r"`([a-z-]+)", names)}
    assert listed.keys() == COMMANDS.keys() - set(INTERNAL)
    for name, options in listed.items():
        told = repo(name, "--help").out
        assert [option for option in re.findall("`(.*?)`", options) if option not in told] == [], name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, heading in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
        assert heading in ["", *(re.sub(r"[^\w -]", "", text).replace(" ", "-").lower() for text in headings)]


def test_the_projects_own_checks_are_valid(repo):
    repo.write("gatedeck.yaml", (PROJECT / "gatedeck.yaml").read_text())
    repo.files("a.py", "a.pyi", "Makefile", "pyproject.toml", ".ci/run").commit()
    assert repo("validate", "--strict").code == 0
    assert list(repo.gates()) == ["project/lint", "project/tests"]
