"""Damaged and oddly saved files never raise, and never give a malformed draft."""

import json
import random
import re
import shlex

import pytest
from gatedeck.domain.toolchains.detect import detect

STEPS = [
    {"run": "pip install -e '.[test]' -r requirements.txt\nuv sync --group test"},
    {"run": "cd web && npm run build && npm test", "env": {"TZ": "UTC"}},
    {"run": "tox -e ${{ matrix.env }}\nnox -s tests\nmake -C . lint\ncargo +stable test $(echo --all)"},
    {"uses": "pre-commit/action@v3", "with": {"args": "x"}},
]
SAMPLES = {
    ".github/workflows/ci.yml": json.dumps(
        {"on": {"push": {}}, "jobs": {"test": {"strategy": {"matrix": {"env": ["py311"]}}, "steps": STEPS}}}, indent=1
    ),
    ".gitlab-ci.yml": ".base: &base\n  script: [go test ./...]\nunit:\n  <<: *base\n  extends: .base\n",
    ".pre-commit-config.yaml": "repos:\n- rev: v1.0\n  hooks:\n  - {id: ruff, args: [--fix]}\n  - {id: own, entry: mypy src}\n",
    "Makefile": "X ?= $(shell which ruff)\ndefine Y\n\tblack .\nendef\nlint: test\n\t$(X) check . || true\n\t$(Y)\ntest:\n\tsh run.sh\n",
    "run.sh": 'A="-q"\nif [ -d x ]; then cd x; fi\n(python -m pytest $A "$@") | tee log\ncat <<E\ntext\nE\n',
    "justfile": "x := 'a'\ntest *args: lint\n  cargo test {{args}}\nlint:\n  cargo fmt\n",
    "mise.toml": '[tasks.test]\ndepends = ["lint"]\nrun = ["go test", {task = "lint"}]\n',
    "Taskfile.yml": "tasks:\n  test:\n    deps: [{task: lint}]\n    cmds: [go test, {cmd: go vet}]\n",
    "tox.ini": "[tox]\nenvlist = py{39,311}-a\n[testenv]\ncommands =\n  a: pytest {posargs:tests}\n  {[x]y}\n",
    "noxfile.py": "@nox.session(name='tests')\ndef a(s):\n    b = ['-q']\n    s.run('pytest', *b)\n",
    "pyproject.toml": """[project]\nname = "a"\n[dependency-groups]\ntest = ["pytest", {include-group = "test"}]\n[tool.ruff]
fix = true\n[tool.mypy]\n[tool.hatch.envs.default.scripts]\ntest = ["pytest {args}"]\n[tool.pdm.scripts]
lint = {composite = ["flake8", "test"]}\n""",
    "uv.lock": '[[package]]\nname = "ruff"\n',
    "requirements.txt": "pytest>=8\n",
    "package.json": '{"workspaces": ["web"], "scripts": {"test": "pnpm -r test", "lint": "run-s \\"lint:*\\"", "lint:a": "yarn xo"}}',
    "web/package.json": '{"scripts": {"build": "tsc", "test": "vitest", "format": "prettier --write ."}}',
    "pom.xml": "<project><build><defaultGoal>verify</defaultGoal></build></project>",
    "Cargo.toml": "[workspace]\n",
    "go.mod": "module a\n",
}
FRAGMENTS = [
    *"\"'`$(){}[]\\\n\t\0#:=|&;*-, ",
    "${{",
    "}}",
    "$(",
    "../",
    "\ufeff",
    "[]",
    "{}",
    "1",
    "null",
    "cd ",
    "run ",
]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", SAMPLES)
def test_a_byte_order_mark_and_windows_line_endings_change_nothing(draft, name, encoding):
    plain = draft({name: SAMPLES[name].encode()})
    assert draft({name: SAMPLES[name].replace("\n", "\r\n").encode(encoding)}) == plain


@pytest.mark.parametrize("content", [b"", b"\xff\x00\xfe", b"[" * 5000, b"$(" * 5000, b"[1, 2]", b"a: &a [*a]"])
def test_unreadable_files_still_give_the_defaults(commands, content):
    assert commands(dict.fromkeys(SAMPLES, content))["go-tests"] == "go test ./..."


def test_a_listed_file_that_is_gone(tmp_path):
    assert detect(str(tmp_path), ["Makefile", "package.json"]).checks == []


def damage(text, rng):
    for _ in range(rng.randrange(4)):
        tokens = re.findall(r'"[^"\n]*"|\w+|.', text, re.DOTALL) or [""]
        position = rng.randrange(len(tokens))
        tokens[position : position + rng.randrange(3)] = [rng.choice(rng.choice([FRAGMENTS, tokens]))]
        text = "".join(tokens)
    return text.encode()


@pytest.mark.parametrize("seed", range(4))
def test_random_damage(draft, seed):
    rng = random.Random(seed)
    for _ in range(50):
        names = rng.sample(sorted(SAMPLES), rng.randrange(1, len(SAMPLES)))
        checks = draft({name: damage(SAMPLES[name], rng) for name in names}).checks
        assert len({check.name for check in checks}) == len(checks)
        for check in checks:
            assert re.fullmatch(r"[\w-]+", check.name)
            assert shlex.split(check.run)
            assert "${{" not in check.run
            assert not check.dir.startswith(("..", "/"))
