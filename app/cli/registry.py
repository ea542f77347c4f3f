"""The list of commands. A command's module is imported only when it is the one asked for."""

from typing import NamedTuple


class Group(NamedTuple):
    """Commands that `--help` lists together. `accept-risk` is the class `AcceptRisk` in `FOLDER/accept_risk.py`."""

    title: str
    folder: str
    summaries: dict[str, str]


GROUPS = (
    Group(
        "Look",
        "look",
        {
            "status": "the whole board",
            "check": "only what is unmet, each with the command that meets it",
            "why": "a gate's definition, the files that it covers, and its past results",
            "validate": "problems in definitions and records",
            "plan": "order, levels, critical path and overlaps",
            "next": "what is ready to start; --claim takes it",
            "history": "runs, decisions and revisions, newest first",
            "context": "an agent's brief, within a size",
            "resume": "where work stood, and what blocks it",
            "report": "the evidence for a pull request, as Markdown or HTML",
        },
    ),
    Group(
        "Set up",
        "setup",
        {
            "demo": "open a sample project in a temporary folder",
            "init": "draft gatedeck.yaml from the project's own checks, or a mission",
            "add": "add a sub-mission",
            "bind": "give a criterion in prose a gate",
            "doctor": "whether this machine and checkout are set up",
            "completion": "the code that completes commands and ids in your shell",
            "schema": "the JSON Schema of a format, for editors",
        },
    ),
    Group(
        "Work",
        "work",
        {
            "start": "claim a mission or sub-mission",
            "release": "give a claim back",
            "isolate": "move work onto a branch, or into a worktree",
            "checkpoint": "save, list or show where work stands",
            "baseline": "freeze the metrics' values before the work",
            "run": "run the unmet command gates",
            "evidence": "answer a judgment",
            "review": "read what the work changed; comment on it, or give a verdict",
            "sync": "publish a change's delta specs",
            "complete": "run what is unmet, and mark the work as done; it merges nothing",
            "finish": "check the work merged with its target, then merge it and clean up",
            "clean": "remove the worktrees and branches whose work has landed",
            "verify": "judge a branch against its base, trusting no recorded run",
        },
    ),
    Group(
        "Decide",
        "decide",
        {
            "approve": "approve a plan",
            "reject": "reject a plan or a judgment, or withdraw an accepted risk",
            "accept-risk": "go on despite an unmet gate",
        },
    ),
    Group(
        "Records",
        "records",
        {
            "decide": "draft a decision record (MDR); accept, supersede or deprecate one",
            "record": "add a revision to the contract's history",
            "snapshot": "keep a copy of the contract",
            "backfill-commits": "find the commits of revisions that name none",
            "prune": "remove superseded runs and old logs",
            "architecture": "draft the module registry, or compare it with a revision",
        },
    ),
    Group(
        "Agents",
        "agents",
        {
            "install": "set up the hooks and skills of an agent, or git's hook",
            "uninstall": "take them out again",
            "launch": "start an agent on a part or a task, in a worktree of its own",
            "send": "get a message to an agent, and wake it",
            "autopilot": "launch, judge and merge a mission's parts, unattended",
            "run-agent": "run the program of the agent that was launched here",
            "agents": "each agent's state, and all that needs you",
            "ask": "put a question to the human",
            "answer": "answer an agent's question",
            "pause": "stop sending agents back and refusing their edits, or begin again",
            "hook": "answer one of an agent's hooks",
            "export": "write the contract where agents read their rules",
        },
    ),
)
# `--help` leads with these.
DAILY = ("init", "install", "launch", "autopilot", "agents", "check", "review", "finish")
# Only gatedeck itself calls these, so `--help` leaves them out.
INTERNAL = ("run-agent",)
COMMANDS = {name: group for group in GROUPS for name in group.summaries}
