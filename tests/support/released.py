"""Restores the workspaces that a released gatedeck wrote, and sums up how one opens.

`python released.py STREAM` prints the summary, as the gatedeck that is installed beside that Python sees it.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from gatedeck.domain import api


def restore(stream, root):
    """The branch `work` has the checkout, and the branch `local` has the state that git ignores."""

    def git(*words, **options):
        subprocess.run(["git", *words], cwd=root, check=True, capture_output=True, **options)

    root.mkdir(exist_ok=True)
    git("init", "--initial-branch=main")
    git("fast-import", input=stream.read_bytes())
    git("checkout", "--force", "work")
    git("restore", "--source=local", "--", ".mission/local")
    git("branch", "-D", "local")
    return api.Workspace.open(root)


def summary(workspace):
    board = workspace.board()
    units = [unit for mission in board.missions for unit in (mission, *mission.sub_missions)]
    found = {
        "problems": [str(problem) for problem in board.errors],
        "work": {unit.id: [unit.state, unit.recheck, unit.claim and unit.claim.id] for unit in units},
        "gates": {status.id: [status.state, status.record and status.record.id] for status in board.gates},
        "digests": {status.id: [status.gate.digest, *status.bindings] for status in board.gates},
        "plans": {status.id: [status.mission.digest, status.mission.terms] for status in board.missions},
        "history": sorted([event.kind, event.id] for event in api.history(workspace)),
    }
    return json.loads(json.dumps(found))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(summary(restore(Path(sys.argv[1]), Path(folder))), indent=1))
