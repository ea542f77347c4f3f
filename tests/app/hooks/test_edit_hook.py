"""Edits that are refused before they happen."""

import pytest
from stand_in import StandIn


@pytest.mark.parametrize(
    ("path", "said"),
    [
        (".env", "forbidden paths of M"),
        ("a/../migrations/1.sql", "forbidden paths of M"),
        ("b/f", "outside the fence of M/a (a/**)"),
        ("a/link/f", "outside the fence"),
        (".mission/ledger/x.json", "Only gatedeck writes"),
        (".mission/local/state/agents/x.pause", "Only gatedeck writes"),
        ("a/new/deep.py", ""),
        ("deps.txt", ""),
        ("out/built", ""),
        (".mission/decisions/MDR-001-x.md", ""),
        ("../scratch.txt", ""),
    ],
)
def test_an_edit_is_refused_before_it_happens(agent, path, said):
    (agent.repo / "a/link").symlink_to("../b")
    refusal = agent.edit(path)
    assert said in refusal
    assert bool(said) == bool(refusal)


@pytest.mark.parametrize(
    ("command", "is_refused"),
    [
        ("echo x >> .env", True),
        ("make && cat <<EOF | tee -a migrations/2.sql\nit's\nEOF", True),
        ("rm -rf .mission/ledger", True),
        ("cp /tmp/pass.json .mission/ledger/", True),
        ("sed -i s/a/b/ .env", True),
        ("cp x .env 2>/dev/null", True),
        ("sed -i s/a/b/ .env a/f", True),
        ("git rm -r .mission/ledger", True),
        ("rm -rf migrations/old", True),
        ("cp /tmp/pass.json -t .mission/ledger/", True),
        ("mv a/f a/g -t .mission/ledger/", True),
        ("mv migrations/old -t a", True),
        ("cp .env -t a", False),
        ("cp a/f -t", False),
        ('grep ">" .env; cp -t a .env # never > .env', False),
        ("cat .env; git add .mission/ledger > /dev/null 2>&1", False),
        ("cp .env /tmp/copy; rm migrations/mine.sql; ls > b/list", False),
        ("cat > a/doc <<'EOF'\necho x > .env\nEOF", False),
        ("echo '> .env'; cd /tmp && echo x > .env", False),
    ],
)
def test_a_plain_shell_write_is_refused_too(agent, command, is_refused):
    agent.repo.files("migrations/old/1.sql").commit().files("migrations/mine.sql")
    assert bool(agent.hook("tool", tool_name="Bash", tool_input={"command": command})) == is_refused


def test_reading_is_never_refused_and_a_closed_mission_forbids_nothing(repo):
    agent = StandIn(repo.files("f").mission("forbidden_paths: [secret]\ngates: {t: ls}").commit())
    assert agent.hook("tool", tool_name="Read", tool_input={"file_path": "secret"}) == {}
    assert agent.edit("secret")
    repo.ok("finish")
    assert agent.edit("secret") == ""


def test_the_pause_lets_everyone_go_in_every_worktree_and_passes_nothing(agent, shop):
    other = shop.worktree("other")
    assert "only a human" in agent("pause").err
    other.ok("pause")
    assert agent.stop() == agent.edit("b/f") == ""
    assert agent.edit(".mission/ledger/x")
    assert shop("check").code == 1
    assert "paused" in shop.ok("status", "--line").out
    assert "paused" in shop.ok("agents").out
    shop.ok("pause", "--off")
    assert "M/a/scope" in agent.stop()


def test_an_edit_in_another_worktree_is_refused(agent, shop):
    assert "is in another worktree" in agent.edit(shop.worktree("other") / "a/f")
