"""Checks come from the CI workflow, less whatever only works in CI."""

import pytest

CI = ".github/workflows/ci.yml"
CRATE = {"Cargo.toml": '[package]\nname = "shop"\n', "Cargo.lock": ""}
UV = {
    "pyproject.toml": '[project]\nname = "shop"\n[dependency-groups]\ndev = ["pytest"]\nqa = ["mypy"]\n',
    "uv.lock": "",
}


def job(*steps, **settings):
    return {"steps": [{"run": step} if isinstance(step, str) else step for step in steps], **settings}


def workflow(**jobs):
    return {CI: {"on": ["pull_request"], "jobs": jobs}}


def test_the_commands_of_ci_replace_the_defaults(draft):
    steps = job("cargo build", "cargo test --all-features", "cargo clippy -- -D warnings\ncargo fmt --check")
    checks = draft(CRATE | workflow(test=steps)).checks
    assert checks == [
        ("tests", "cargo test --all-features", "", CI),
        ("lint", "cargo clippy -- -D warnings", "", CI),
        ("format", "cargo fmt --check", "", CI),
    ]


def test_a_linter_that_ci_does_not_run_is_left_out(commands):
    assert commands(CRATE | workflow(test=job("cargo test"))) == {"tests": "cargo test"}


@pytest.mark.parametrize(
    "other",
    [
        job("cargo test --features db", services={"postgres": {}}),
        job({"run": "cargo test --features live", "env": {"KEY": "${{ secrets.API_KEY }}"}}),
        job({"run": "cargo test --features new", "continue-on-error": True}),
        job({"run": "cargo test --features win", "if": "runner.os == 'Windows'"}),
        job({"run": "cargo test --features all", "name": "Integration tests"}),
        job({"uses": "actions/checkout@v4", "with": {"repository": "other/project"}}, "cargo test --features theirs"),
        job("cargo test --features flaky || true"),
        job("cargo test -p one-crate"),
        job("cargo test --no-run"),
        job("${{ steps.tool.outputs.path }} test"),
    ],
)
def test_an_unusual_job_does_not_speak_for_the_project(commands, other):
    assert commands(CRATE | workflow(test=other, second=job("cargo test --locked")))["tests"] == "cargo test --locked"


@pytest.mark.parametrize("events", [["schedule"], {"push": {"tags": ["v*"]}}])
def test_a_workflow_that_does_not_judge_changes_is_ignored(commands, events):
    files = {CI: {"on": events, "jobs": {"test": job("cargo test --release")}}}
    assert commands(CRATE | files)["tests"] == "cargo test"


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        ("cargo +${{ matrix.rust }} test --target ${{ matrix.target }} --locked", "cargo test --locked"),
        ("cargo test --features ${{ matrix.features }}", "cargo test --features full"),
        ("${{ env.CARGO }} test $FLAGS", "cargo test --all --locked"),
        ("cargo test --jobs ${{ steps.cores.outputs.count }} --all", "cargo test --all"),
        ("cargo test --workspace ${{ steps.flags.outputs.list }}", "cargo test --workspace"),
        ("cargo test --all 2>&1 | tee $RUNNER_TEMP/log", "cargo test --all"),
    ],
)
def test_expressions_are_filled_in_or_dropped(commands, run, expected):
    matrix = {"rust": ["stable"], "target": ["arm"], "features": ["full", "small"]}
    steps = job(run, strategy={"matrix": matrix}, env={"CARGO": "cargo", "FLAGS": "--all --locked"})
    assert commands(CRATE | workflow(test=steps))["tests"] == expected


def test_actions_stand_for_their_commands(commands):
    lint = job({"uses": "golangci/golangci-lint-action@v8", "with": {"args": "--timeout 5m"}})
    assert commands({"go.mod": ""} | workflow(lint=lint))["lint"] == "golangci-lint run --timeout 5m"


def test_a_local_composite_action_is_followed(commands):
    action = {".github/actions/test/action.yml": {"runs": job("go test -race ./...")}}
    files = {"go.mod": ""} | action | workflow(test=job({"uses": "./.github/actions/test"}))
    assert commands(files) == {"tests": "go test -race ./..."}


def test_what_ci_installs_becomes_the_setup(draft):
    detected = draft(
        UV | workflow(test=job("uv sync --all-extras", "uv run --python 3.9 pytest -q", "uv run mypy src"))
    )
    assert [check.run for check in detected.checks] == [
        "uv run --frozen --all-extras pytest -q",
        "uv run --frozen --all-extras --group qa mypy src",
    ]
    assert detected.setup == "uv sync --frozen --all-extras --group qa"


def test_tox_runs_on_the_interpreter_at_hand(commands):
    files = {"tox.ini": "[tox]\nenvlist = py{39,312}-unit\n[testenv]\ncommands =\n  unit: pytest\n"}
    steps = job("tox run -e ${{ matrix.python }}-unit", strategy={"matrix": {"python": ["3.9"]}})
    assert commands(files | workflow(test=steps)) == {"tests": "tox -e py-unit"}


def test_a_build_that_precedes_the_tests_stays_before_them(commands):
    package = {"package.json": {"scripts": {"build": "tsc", "test": "mocha"}}}
    files = package | workflow(test=job("npm ci", "npm run build", "npm test"))
    assert commands(files) == {"tests": "npm run build && npm test"}


def test_a_suite_that_ci_runs_in_pieces_is_drafted_whole(commands):
    scripts = {"test": "npm run test:unit && npm run test:api", "test:unit": "mocha unit", "test:api": "mocha api"}
    files = {"package.json": {"scripts": scripts}} | workflow(test=job("npm run test:unit", "npm run test:api"))
    assert commands(files) == {"tests": "npm test"}


def test_a_working_directory_becomes_the_folder(draft):
    steps = job("go test -race ./...", defaults={"run": {"working-directory": "./server"}})
    checks = draft({"server/go.mod": ""} | workflow(test=steps)).checks
    assert checks == [("server-tests", "go test -race ./...", "server", CI)]


def test_gitlab(commands):
    pipeline = """
        .go: {before_script: [go mod download]}
        unit: {extends: .go, script: [go test -short ./...]}
        style: {script: [!reference [.go, before_script], go vet ./...]}
        ship: {script: [go test ./live], when: manual}
    """
    assert commands({"go.mod": "", ".gitlab-ci.yml": pipeline}) == {
        "tests": "go test -short ./...",
        "lint": "go vet ./...",
    }


def test_a_checkout_in_a_subfolder_is_still_the_root(commands):
    checkout = {"uses": "actions/checkout@v4", "with": {"path": "src/shop"}}
    steps = job(checkout, {"run": "go test -race ./...", "working-directory": "src/shop"})
    assert commands({"go.mod": ""} | workflow(test=steps)) == {"tests": "go test -race ./..."}


def test_a_matrix_of_interpreters_still_outranks_a_task(commands):
    steps = job("uv run --python ${{ matrix.python }} pytest", strategy={"matrix": {"python": ["3.11", "3.12"]}})
    files = UV | {"Makefile": "test:\n\tpytest -x\n"} | workflow(test=steps)
    assert commands(files) == {"tests": "uv run --frozen pytest"}


def test_several_tox_environments_are_judged_one_by_one(commands):
    files = {
        "tox.ini": "[testenv:types]\ncommands =\n  mypy a\n  mypy b\n[testenv:lint]\ncommands = ruff check --fix\n"
    }
    assert commands(files | workflow(quality=job("tox -e types,lint"))) == {
        "lint": "ruff check",
        "types": "tox -e types",
    }


def test_cargo_is_not_locked_without_a_lock_file(commands):
    assert commands({"Cargo.toml": ""} | workflow(test=job("cargo test --locked"))) == {"tests": "cargo test"}
