import os
import shutil
from pathlib import Path

import pytest
from gatedeck.domain.actor import AGENT_VARIABLES
from repo import Repo

CORPUS = Path(__file__).resolve().parents[2] / "shared" / "corpus"


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """No test sees the machine's git settings, its agent's variables, its tmux or its home."""
    for name in list(os.environ):
        if name.startswith(("GIT_", "TMUX", "GITHUB_")) or name in (*AGENT_VARIABLES, "NO_COLOR", "VISUAL", "EDITOR"):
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
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path_factory.getbasetemp()))


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "work")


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
