"""Stands in for a coding agent in the demo. It plays its branch's next turn from the JSON file that it is given."""

import json
import os
import subprocess
import time
from argparse import ArgumentParser
from pathlib import Path


def _say(text: str, pause: float) -> None:
    os.write(1, f"{text}\n".encode())
    time.sleep(pause)


def main() -> None:
    parser = ArgumentParser()
    parser.add_argument("turns", type=Path)
    parser.add_argument("pause", type=float)
    args = parser.parse_args()
    prompt_file = Path(os.environ["GATEDECK_PROMPT_FILE"])
    prompt, counter = prompt_file.read_text(encoding="utf-8"), prompt_file.with_name("turns")
    number = int(counter.read_text()) if counter.exists() else 0
    counter.write_text(str(number + 1))
    branch = subprocess.check_output(["git", "branch", "--show-current"], text=True).strip()
    turns = json.loads(args.turns.read_text()).get(branch, [{"say": "I only know the shop's own plan."}])
    turn = turns[min(number, len(turns) - 1)]
    _say(f"> {prompt[prompt.find('gatedeck: ') :] if 'gatedeck: ' in prompt else prompt.splitlines()[0]}", args.pause)
    if "unless" not in turn or turn["unless"] not in prompt:
        for path, text in turn.get("write", {}).items():
            Path(path).parent.mkdir(exist_ok=True)
            Path(path).write_text(text)
            _say(f"Writing {path}", args.pause)
    if "run" in turn:
        subprocess.run(["gatedeck", *turn["run"]], check=True)
    _say(turn["say"], args.pause)


if __name__ == "__main__":
    main()
