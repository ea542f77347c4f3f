"""Each language has usual checks, an environment to run them in, and a set-up command."""

import pytest

PROJECT = '[project]\nname = "shop"\n'
PYTEST = "[tool.pytest.ini_options]\n"
UNITTEST = "import unittest\n"
PACKAGE = {"scripts": {"test": "jest"}, "devDependencies": {"jest": "*"}}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, {}),
        ({"tests/test_a.py": "def test_a(): pass"}, {"tests": "python3 -m pytest"}),
        ({"tests/test_a.py": UNITTEST}, {"tests": "python3 -m unittest discover -s tests"}),
        ({"manage.py": "", "shop/tests.py": ""}, {"tests": "python3 manage.py test"}),
        ({"pyproject.toml": '[tool.mypy]\nfiles = ["src"]'}, {"types": "mypy"}),
        ({"setup.cfg": "[mypy]\npackages = shop"}, {"types": "mypy"}),
        ({"mypy.ini": "[mypy]", "shop/__init__.py": "", "tests/__init__.py": ""}, {"types": "mypy shop"}),
        (
            {"Cargo.toml": "[workspace]"},
            {"tests": "cargo test --workspace", "lint": "cargo clippy --workspace --all-targets"},
        ),
        ({"go.mod": "", "tools/test_a.py": ""}, {"tests": "go test ./...", "lint": "go vet ./..."}),
        ({"pom.xml": "<project/>", "mvnw": "", "core/pom.xml": ""}, {"tests": "./mvnw -B test"}),
        ({"settings.gradle": "", "gradlew": "", "app/build.gradle": ""}, {"tests": "./gradlew test"}),
    ],
)
def test_defaults(commands, files, expected):
    assert commands(files) == expected


@pytest.mark.parametrize(
    ("files", "run", "setup"),
    [
        (
            {"pyproject.toml": PROJECT + PYTEST + '[dependency-groups]\ndev = ["pytest>=8"]', "uv.lock": ""},
            "uv run --frozen python -m pytest",
            "uv sync --frozen",
        ),
        (
            {"pyproject.toml": PYTEST + '[tool.poetry.group.test.dependencies]\npytest = "*"', "poetry.lock": ""},
            "poetry run python -m pytest",
            "poetry install --with test",
        ),
        (
            {"pyproject.toml": PROJECT + PYTEST + '[project.optional-dependencies]\ntest = ["pytest"]'},
            'PATH="$PWD/.venv/bin:$PATH" python3 -m pytest',
            "python3 -m venv .venv && .venv/bin/python -m pip install -e '.[test]'",
        ),
        ({"package.json": PACKAGE, "package-lock.json": ""}, "npm test", "npm ci"),
        ({"package.json": PACKAGE}, "npm test", "npm install --no-package-lock"),
        ({"package.json": PACKAGE, "pnpm-lock.yaml": ""}, "pnpm test", "pnpm install --frozen-lockfile"),
        ({"package.json": PACKAGE, "yarn.lock": "", ".yarnrc.yml": ""}, "yarn test", "yarn install --immutable"),
        ({"package.json": PACKAGE, "bun.lock": ""}, "bun run test", "bun install --frozen-lockfile"),
        ({"go.mod": "", ".gitmodules": ""}, "go test ./...", "git submodule update --init --recursive"),
    ],
)
def test_the_check_runs_in_what_setup_prepares(draft, files, run, setup):
    detected = draft(files)
    assert detected.checks[0].run == run
    assert detected.setup == setup


def test_an_existing_virtual_environment_is_used(commands):
    files = {"pyproject.toml": PYTEST + "[tool.ruff]", "Makefile": "typecheck:\n\tmypy src\n"}
    assert commands(files, ignored=[".venv/bin/python", ".venv/bin/ruff"]) == {
        "tests": ".venv/bin/python -m pytest",
        "lint": ".venv/bin/ruff check .",
        "types": 'PATH="$PWD/.venv/bin:$PATH" make typecheck',
    }


def test_projects_in_subfolders(draft):
    detected = draft(
        {
            "backend/pyproject.toml": PROJECT + 'dependencies = ["pytest"]\n',
            "backend/uv.lock": "",
            "backend/tests/test_api.py": "",
            "web app/package.json": PACKAGE,
            "web app/package-lock.json": "",
            "examples/small/package.json": PACKAGE,
        }
    )
    assert [check[:3] for check in detected.checks] == [
        ("backend-tests", "uv run --frozen python -m pytest", "backend"),
        ("web-app-tests", "npm test", "web app"),
    ]
    assert detected.setup == "(cd backend && uv sync --frozen) && (cd 'web app' && npm ci)"


def test_folders_with_one_name_get_different_checks(commands):
    assert list(commands({"a/web/package.json": PACKAGE, "b/web/package.json": PACKAGE})) == [
        "web-tests",
        "web-tests-2",
    ]


def test_workspace_members_are_installed_once(draft):
    root = {"package.json": {"workspaces": ["apps/*"]}, "yarn.lock": ""}
    detected = draft(root | {"apps/a/package.json": PACKAGE, "apps/b/package.json": PACKAGE})
    assert [check.run for check in detected.checks] == ["yarn test", "yarn test"]
    assert detected.setup == "yarn install --frozen-lockfile"


def test_output_patterns_follow_the_folder(draft):
    assert draft({"core/Cargo.toml": ""}).output_patterns == ["/core/target/", "/core/Cargo.lock"]
