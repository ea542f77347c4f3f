"""Random work, played against a naive model that knows nothing of git, fingerprints or caches."""

import os
import random
import shutil
from contextlib import suppress

import pytest
from gatedeck.domain import api
from long import seeds

STEPS = 100
PATHS = ["src/a", "src/b", "src/sub/c", "docs/d"]
MISSION = """
gates:
  unit: {run: "! grep -rq bad src", paths: ["src/**"]}
  look: {judge: agent, paths: ["src/**"]}
"""


class Model:
    """A run is remembered for ever. A decision counts while its file is there; a refusal, even once that is gone."""

    def __init__(self, repo):
        self.repo, self.runs, self.decisions = repo, {}, []

    def content(self):
        files = (path for path in (self.repo / "src").rglob("*") if path.is_file())
        return frozenset((str(path), path.read_text(), os.access(path, os.X_OK)) for path in files)

    def known(self, gate):
        def is_there(one):
            return not one["is_yes"] or (self.repo / ".mission/ledger" / one["file"]).exists()

        return [one for one in self.decisions if one["gate"] == gate and is_there(one)]

    def standing(self, gate):
        content = self.content()
        here = [one for one in self.known(gate) if one["content"] == content]
        return [one for one in here if not any(one["file"] in other["saw"] for other in here)]

    def decide(self, gate, record, is_yes, saw):
        self.decisions.append(
            {"gate": gate, "file": record.file_name, "content": self.content(), "is_yes": is_yes, "saw": saw}
        )

    def states(self):
        unit = self.runs.get(self.content(), "stale" if self.runs else "pending")
        answers = {one["is_yes"] for one in self.standing("look")}
        look = "failed" if False in answers else "passed" if answers else "stale" if self.known("look") else "pending"
        return {"M/unit": "accepted-risk" if unit != "passed" and self.standing("unit") else unit, "M/look": look}


@pytest.mark.parametrize("seed", seeds(3))
def test_there_is_no_false_pass_and_no_needless_staleness(repo, seed):
    chance, model = random.Random(seed), Model(repo)
    repo.mission(MISSION).files("src/keep").commit().git("branch", "other")
    workspace, human = api.Workspace.open(repo.root), api.Actor("Reviewer")

    def run():
        if model.states()["M/unit"] != "accepted-risk":
            model.runs[model.content()] = "failed" if any("bad" in text for _, text, _ in model.content()) else "passed"
        api.run(workspace, actor=human)

    def judge():
        is_yes, saw = chance.random() < 0.6, {one["file"] for one in model.known("look")}
        model.decide("look", api.give_evidence(workspace, "look", text="So", fail=not is_yes, actor=human), is_yes, saw)

    def accept_risk():
        with suppress(api.RefusedError):
            model.decide("unit", api.accept_risk(workspace, "unit", reason="Later", actor=human), True, set())

    def write():
        repo.write(path := chance.choice(PATHS), chance.choice(["one", "two", "bad"]))
        (repo / path).chmod(chance.choice([0o644, 0o644, 0o755]))

    steps = [
        *(run, run, write, write, write, judge, judge, accept_risk, repo.commit),
        lambda: (repo / chance.choice(PATHS)).unlink(missing_ok=True),
        lambda: repo.git("add", "-A"),
        lambda: repo.git("reset", "-q", "--hard"),
        lambda: repo.git("clean", "-qfd"),
        lambda: repo.commit().switch(chance.choice(["main", "other"])),
        lambda: shutil.rmtree(repo / ".mission/local/cache", ignore_errors=True),
    ]
    for _ in range(STEPS):
        chance.choice(steps)()
        assert {status.id: status.state for status in workspace.board().gates} == model.states()
