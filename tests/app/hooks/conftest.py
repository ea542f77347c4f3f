import pytest
from stand_in import StandIn

MISSION = """
forbidden_paths: [.env, migrations/**]
shared_paths: [deps.txt]
sub_missions:
  a: {allowed_paths: [a/**], gates: {unit: grep good a/f}}
  b: {allowed_paths: [b/**], gates: {unit: grep good b/f}}
"""


@pytest.fixture
def shop(repo):
    return repo.mission(MISSION).write(".gitignore", ".env\nout/\n").files("a/f", "b/f", "README.md").commit()


@pytest.fixture
def agent(shop):
    """It holds `a`, and has changed it."""
    agent = StandIn(shop)
    assert agent("start", "a").code == 0
    assert not agent.edit("a/f", "bad")
    return agent
