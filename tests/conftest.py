import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psutil
import pytest
from gatedeck.domain.vendors.registry import agent_variables
from repo import Repo, wait_until
from scripted_agent import ScriptedAgent

CORPUS = Path(__file__).resolve().parents[2] / "shared" / "corpus"


@pytest.fixture(scope="session")
def sockets():
    with tempfile.TemporaryDirectory(prefix="tmux-") as folder:
        yield folder


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch, sockets):
    """No test sees the machine's git settings, its agent's variables, its tmux or its home."""
    for name in list(os.environ):
        if name.startswith(("GIT_", "TMUX", "GITHUB_", "GATEDECK_KEY", "GATEDECK_SESSION", "CLAUDE_")) or name in (
            *agent_variables(),
            "CODEX_HOME",
            "COPILOT_HOME",
            "GEMINI_CLI_HOME",
            "NODE_OPTIONS",
            "NO_COLOR",
            "VISUAL",
            "EDITOR",
        ):
            monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text(
        "[user]\nname = Reviewer\nemail = reviewer@example.invalid\n[init]\ndefaultBranch = main\n"
        '[protocol "file"]\nallow = always\n[gc]\nauto = 0\n'
    )
    for name, folder in (("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")):
        monkeypatch.setenv(name, os.environ.get(name, str(Path.home() / folder)))
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / ".config"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / ".cache"))
    monkeypatch.setenv("XDG_STATE_HOME", str(home / ".local/state"))
    # A socket's path must be short.
    monkeypatch.setenv("TMUX_TMPDIR", sockets)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path_factory.getbasetemp()))


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "work")


@pytest.fixture
def ends_processes(tmp_path):
    """Ends whatever the test has left running, which is known by the home folder that only this test has."""
    home = os.environ["HOME"]
    yield
    for process in psutil.process_iter(["environ"]):
        if process.pid != os.getpid() and (process.info["environ"] or {}).get("HOME") == home:
            with contextlib.suppress(psutil.Error):
                process.kill()


@pytest.fixture
def scripted(tmp_path, ends_processes):
    return ScriptedAgent(tmp_path / "scripts")


@pytest.fixture
def corpus(tmp_path):
    def copy(name):
        if not (CORPUS / name).is_dir():
            pytest.skip("the corpus is not beside this checkout")
        shutil.copytree(CORPUS / name, tmp_path / name, copy_function=shutil.copyfile)
        for folder, _, _ in os.walk(tmp_path / name):
            os.chmod(folder, 0o755)
        return Repo.create(tmp_path / name).commit()

    return copy


class Tmux:
    """A server of the test's own."""

    def __init__(self, name):
        self._command = ["tmux", "-u", "-f", os.devnull, "-L", name]

    def __call__(self, *words):
        # readline exports the size of pytest's own terminal behind the back of `os.environ`.
        env = {name: value for name, value in os.environ.items() if name not in ("COLUMNS", "LINES")}
        return subprocess.run([*self._command, *map(str, words)], capture_output=True, encoding="utf-8", env=env).stdout

    def see(self, *wanted, pane="%0"):
        def shown():
            return " ".join(self("capture-pane", "-p", "-t", pane).split())

        try:
            wait_until(lambda: all(text in shown() for text in wanted))
        except AssertionError:
            pytest.fail(f"{wanted} is not in\n{self('capture-pane', '-p', '-t', pane)}")


@pytest.fixture
def tmux():
    if not shutil.which("tmux"):
        pytest.skip("tmux is not installed")
    server = Tmux(f"gatedeck-test-{os.getpid()}-{os.urandom(3).hex()}")
    yield server
    server("kill-server")
