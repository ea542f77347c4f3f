"""A program for `agents:`. For its nth turn on a branch, it runs the script SCRIPTS/BRANCH.n, or else the latest one."""

import sys
from pathlib import Path

_PROGRAM = """\
branch=$(git branch --show-current)
turn=$(( $(cat "$SCRIPTS/$branch.turns" 2>/dev/null || echo 0) + 1 ))
echo "$turn" > "$SCRIPTS/$branch.turns"
cp "$GATEDECK_PROMPT_FILE" "$SCRIPTS/$branch.prompt.$turn"
while [ "$turn" -gt 0 ] && [ ! -f "$SCRIPTS/$branch.$turn" ]; do turn=$((turn - 1)); done
[ "$turn" = 0 ] || . "$SCRIPTS/$branch.$turn"
"""


class ScriptedAgent:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir()
        (self.folder / "agent").write_text(f"SCRIPTS='{self.folder}'\nPYTHON='{sys.executable}'\n{_PROGRAM}")
        self.command = f"bash {self.folder}/agent"

    def project(self, more=""):
        """The text of a project file that has it as its agent."""
        return f"project:\n  agents:\n    scripted: {{run: {self.command}}}\n{more}"

    def script(self, branch, *turns):
        for number, text in enumerate(turns, 1):
            (self.folder / f"{branch}.{number}").write_text(f"{text}\n")

    def turns(self, branch):
        path = self.folder / f"{branch}.turns"
        return int(path.read_text() or 0) if path.exists() else 0

    def prompt(self, branch, turn):
        return (self.folder / f"{branch}.prompt.{turn}").read_text()

    def pause(self, name):
        """Gives a shell command that waits for `release(name)`."""
        return f'touch "$SCRIPTS/{name}.paused"; until [ -e "$SCRIPTS/{name}.go" ]; do sleep 0.05; done'

    def is_paused(self, name):
        return (self.folder / f"{name}.paused").exists()

    def release(self, name):
        (self.folder / f"{name}.go").touch()
