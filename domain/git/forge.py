"""Opens and updates pull requests through GitHub's `gh`."""

import json
import re
import shutil
import subprocess

from gatedeck.domain.errors import RefusedError
from gatedeck.domain.system.environment import clean_environment
from gatedeck.domain.text import one_line

_TIMEOUT_SECONDS = 120
# GitHub takes 65,536 characters. The rest is for what people add.
_LONGEST_REPORT = 55_000
_LONGEST_TITLE = 250
_BEGIN, _END = "<!-- gatedeck:begin -->", "<!-- gatedeck:end -->"


def _gh(folder: str, *words: str, text: str = "") -> "subprocess.CompletedProcess[str]":
    environment = clean_environment() | {"GH_PROMPT_DISABLED": "1", "NO_COLOR": "1", "CLICOLOR_FORCE": "0"}
    try:
        return subprocess.run(
            ["gh", *words],
            cwd=folder,
            env=environment,
            input=text,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise RefusedError(f"`gh {words[0]} {words[1]}` does not answer; see that GitHub can be reached") from None


def _checked(done: "subprocess.CompletedProcess[str]") -> str:
    if done.returncode:
        raise RefusedError(
            f"the branch is pushed, but `{' '.join(done.args[:3])}` failed: {one_line(done.stderr, 400)}"
        )
    return done.stdout.strip()


def require_gh(folder: str) -> None:
    if not shutil.which("gh"):
        raise RefusedError(
            "a pull request needs GitHub's `gh`, which is not on the PATH; install it, and run `gh auth login`"
        )
    if _gh(folder, "auth", "status", "--active").returncode and _gh(folder, "auth", "status").returncode:
        raise RefusedError("`gh` is not logged in; run `gh auth login`, and finish again")


def _with_report(body: str, report: str) -> str:
    """Replaces the report in a body, and keeps what people have written around it."""
    if len(report) > _LONGEST_REPORT:
        report = report[:_LONGEST_REPORT].rpartition("\n")[0] + "\n\n`gatedeck report` has the rest."
    block = f"{_BEGIN}\n{report.strip()}\n{_END}"
    replaced, count = re.subn(f"(?s){_BEGIN}.*?{_END}", lambda _: block, body, count=1)
    return replaced if count else f"{body}\n\n{block}".lstrip()


def publish_pull_request(folder: str, into: str, title: str, report: str) -> tuple[str, bool]:
    """For the branch that is checked out in `folder`, and pushed. Gives the address, and whether it is a new one."""
    viewed = _gh(folder, "pr", "view", "--json", "url,state,body")
    found = {} if viewed.returncode else json.loads(viewed.stdout)
    if found.get("state") == "OPEN":
        _checked(_gh(folder, "pr", "edit", found["url"], "--body-file", "-", text=_with_report(found["body"], report)))
        return found["url"], False
    options = (f"--base={into}", f"--title={one_line(title, _LONGEST_TITLE)}", "--body-file", "-")
    return _checked(_gh(folder, "pr", "create", *options, text=_with_report("", report))).rpartition("\n")[2], True
