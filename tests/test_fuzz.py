"""Each of our parsers, fed mutations of a good file. `Repo` fails a test on any crash."""

import json
import random

import pytest
from changes import BASELINE, CART, PROPOSAL, TASKS, requirement
from gatedeck.app.hooks.tool_calls import writes_of
from gatedeck.domain.system.process import last_number
from gatedeck.widgets.render import typeset
from long import seeds
from stand_in import edit_call, payload

FORGE = ".missionforge/missions/AB-001"
SAMPLES = {
    "mission.yaml": "mission:\n  id: M\n  title: t\n  goal: g\n  version: 1.0.0\n  tasks: changes/c/tasks.md\n  design_refs: {a: a#b}\n  done_when:\n    - npm test passes\n    - a exists\n  evals: [{name: e, type: manual}]\n  sub_missions:\n    s: {allowed_paths: [a/**], gates: {m: {measure: echo 1, max: 2}}}\n",
    "mission-history.yaml": "meta: {total_revisions: 1, latest_version: 1.0.0}\ntimeline:\n  - change_id: A\n    semantic_version: 1.0.0\n    date: 2026-01-01\n    changes: {added: [x]}\n    related_commits: []\nevolution_summary: {phases: [{name: p}]}\n",
    ".mission/evals/e.result.yaml": "passed: true\nreason: fine\n",
    ".mission/decisions/MDR-001-x.md": "# MDR-001: X\n\n**Date:** 2026-01-01\n**Status:** Active\n\n## Decision\n\nSo.\n",
    ".mission/architecture/ARCHITECTURE_CURRENT.yaml": "modules:\n  - {id: m, path: m.py, depends_on: [n]}\n",
    ".mission/CURRENT_STATE.md": "Version: 1.0.0\n- **Title:** t\n2/2 criteria, see `a/b.md`\n",
    "m.py": "import os\nfrom . import n\ndef f(): pass\n",
    "MUSTS.yml": "version: 1\nchecks:\n  c:\n    uses: agent\n    with: {facts: [x]}\n    paths: ['**/*.{py,md}']\n",
    ".mustsignore": "build/\n!keep\n",
    ".musts/ledger.lock.yaml": "version: 1\nsatisfied:\n  - {check: root/c, scope_hash: abc}\n",
    ".musts/extensions/e/extension.yml": "name: e\nversion: 1\ncapabilities:\n  c: {uses: e/c, resolve: {command: ls}, evidence: {command: [ls]}}\n",
    f"{FORGE}/mission.yaml": "id: AB-001\ngoal: g\ntest_command: ls\naggregate_metrics: {total_n: {max: 3}}\n",
    f"{FORGE}/sub-missions/AB-001-A.yaml": "id: AB-001-A\nparent: AB-001\ngoal: g\nallowed_paths: [a/*]\nmetrics: {n: {target: 1}}\n",
    f"{FORGE}/sub-missions/AB-001-A/validation.json": '{"status": "PASSED", "metrics": [{"metric_id": "n", "final_value": 1}]}',
    "changes/c/proposal.md": PROPOSAL,
    "changes/c/tasks.md": TASKS,
    "changes/c/specs/cart/spec.md": "## RENAMED Requirements\n- FROM: Limit\n- TO: Cap\n## MODIFIED Requirements\n"
    + requirement("Total", "Empty", "Discount"),
    "changes/c/.spec-superflow.yaml": "state: executing\nworkflow: full\n",
    CART: BASELINE,
    ".claude/settings.json": '{"hooks": {"Stop": [{"hooks": [{"command": "x"}]}]}}',
}
COMMANDS = [
    "validate",
    "status",
    "history --changelog",
    "history --since 2020-01-01",
    "context M",
    "why c/specs",
    "report",
]
COMMANDS += ["backfill-commits", "record Why", "add more --mission M", "sync c", "install claude", "export", "prune"]
SPLICES = [
    *(
        b"",
        b"\n",
        b"\r",
        b"\t",
        b"\0",
        b"\xff",
        b"\xef\xbb\xbf",
        b"\x1b[2J",
        b"  ",
        b"- ",
        b": ",
        b"#",
        b"'",
        b'"',
        b"\\",
    ),
    *(
        b"[",
        b"]",
        b"{",
        b"}",
        b"[]",
        b"{}",
        b"null",
        b"*a",
        b"&a ",
        b"!",
        b"```\n",
        b"<!--",
        b"### ",
        b"---\n",
        b"../",
        b"1e999",
    ),
    *(b"9" * 30, b"-1", "²٣".encode(), b'"\\ud800"', b"|\n", b"? "),
]


def mutated(chance, text):
    content = text.encode()
    for _ in range(chance.randint(1, 3)):
        start = chance.randrange(len(content) + 1)
        content = content[:start] + chance.choice(SPLICES) + content[start + chance.choice([0, 0, 1, 3, 12]) :]
    return content


def another_shape(chance, value):
    """With one value somewhere in it of the wrong type."""
    if isinstance(value, dict) and value and chance.random() < 0.85:
        key = chance.choice(list(value))
        return value | {key: another_shape(chance, value[key])}
    return chance.choice([None, 3, "", "\0", "\ud800", [], [None], {}, True])


@pytest.mark.parametrize("seed", seeds(4))
def test_no_file_crashes_a_command(repo, seed):
    chance = random.Random(seed)
    for path, text in SAMPLES.items():
        repo.write(path, text)
    assert repo.commit().problems("error") == []
    for path in chance.sample(sorted(SAMPLES), 5):
        repo.write(path, mutated(chance, SAMPLES[path]))
        for line in COMMANDS:
            result = repo(*line.split())
            assert "\x1b" not in result.text
            assert result.code != 0 or "Done:" not in result.out
        repo.git("reset", "-q", "--hard")
        repo.git("clean", "-qfd")


@pytest.mark.parametrize("seed", seeds(2))
def test_no_payload_crashes_a_hook(repo, seed):
    chance = random.Random(seed)
    repo.files("f").mission("forbidden_paths: [x]\ngates: {t: ls}").commit()
    for _ in range(40):
        agent = chance.choice(["claude", "codex", "gemini", "cursor", "copilot"])
        event = chance.choice(["start", "prompt", "tool", "tool", "notify", "stop", "end"])
        fields = another_shape(chance, payload(agent, "s", str(repo.root), event) | edit_call(agent, "x"))
        result = repo("hook", event, stdin=json.dumps(fields))
        assert result.code == 0, fields
        assert isinstance(result.json, dict), fields
        assert "a bug" not in result.err, fields
    assert repo("agents").code == 0


@pytest.mark.parametrize("seed", seeds(2))
def test_no_text_crashes_the_small_readers(seed):
    chance = random.Random(seed)
    for _ in range(150):
        line = mutated(chance, "cat <<EOF | tee 'a b' 2>&1 >> \"c\"\nx\nEOF\nmv d e # 1.5e3").decode(errors="replace")
        assert all(path.startswith("/") for paths in writes_of("Bash", {"command": line}, "/w") for path in paths)
        assert isinstance(last_number(line), float | None)
        text = mutated(chance, "diff a.py\n@@ -1 +1 @@\n+x = '좋다'\n" + BASELINE).decode(errors="surrogateescape")
        for drawn in typeset([("", text, chance.choice(["text", "diff", "log", "markdown"]))], 30):
            assert "\x1b" not in drawn.text
            assert "".join(part for part, _ in drawn.coloured()) == drawn.text
