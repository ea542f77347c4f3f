"""No drafted command rewrites files, keeps watching or publishes."""

import pytest

HOOKS = """
    repos:
    - repo: ruff
      rev: v0.9.1
      hooks: [{id: ruff, args: [--fix]}, {id: ruff-format}]
    - repo: mypy
      hooks: [{id: mypy}]
    - repo: basics
      hooks: [{id: trailing-whitespace}]
"""


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": "[tool.ruff]\nfix = true"},
        {"ruff.toml": "fix = true"},
        {".ruff.toml": 'extend = "../base.toml"'},
    ],
)
def test_ruff_that_fixes_by_its_settings(commands, files):
    assert commands(files) == {"lint": "ruff check --no-fix ."}


def test_a_task_that_runs_ruff_with_such_settings(commands):
    files = {"ruff.toml": "fix = true", "Makefile": "lint:\n\truff check src\n"}
    assert commands(files) == {"lint": "ruff check --no-fix src"}


def test_golangci_lint_that_fixes_by_its_settings(commands):
    assert (
        commands({"go.mod": "", ".golangci.yml": "issues:\n  fix: true\n"})["lint"] == "golangci-lint --fix=false run"
    )


@pytest.mark.parametrize(
    ("recipe", "expected"),
    [
        ("black .", ["black --check ."]),
        ("isort src", ["isort --check-only src"]),
        ("ruff check --fix . && ruff format .", ["ruff check .", "ruff format --check ."]),
        ("cargo fmt --all", ["cargo fmt --check --all"]),
        ("$(FORMATTER) src", ["black --check src"]),
        ("bash tidy.sh", ["black --check lib"]),
        ("$(MAKE) -C sub tidy", ["cargo fmt --check"]),
        ("gofmt -s -w .", ["gofmt -l -s . | diff /dev/null -"]),
        ("gofmt -l .", ["gofmt -l . | diff /dev/null -"]),
        ("go fmt ./...", []),
        ("go mod tidy", []),
        ("sed -i s/a/b/ x.c", []),
        ("find . -name '*.c' | xargs clang-format -i", []),
        ("python tools/fix_headers.py", []),
        ("docker run linter", []),
        ("twine upload dist/*", []),
        ("git push", []),
    ],
)
def test_a_target_that_is_unsafe_gives_only_its_safe_parts(commands, recipe, expected):
    files = {
        "Makefile": f"FORMATTER = black\nlint: prepared\nprepared:\n\t@{recipe}\n",
        "tidy.sh": "black lib\n",
        "sub/Makefile": "tidy:\n\tcargo fmt\n",
    }
    assert list(commands(files).values()) == expected


@pytest.mark.parametrize(
    ("scripts", "expected"),
    [
        ({"lint": "eslint --fix 'src/**/*.js' lib/*"}, ["npx --no-install eslint 'src/**/*.js' lib/*"]),
        ({"lint": "biome lint --write .", "lint:check": "biome lint ."}, ["npm run lint:check"]),
        ({"lint": "npm run eslint -- --fix", "eslint": "eslint ."}, ["npm run eslint"]),
        ({"lint": "run-s lint:*", "lint:js": "eslint .", "lint:md": "remark --write ."}, ["npx --no-install eslint ."]),
        ({"format": "prettier --write ."}, ["npx --no-install prettier --check ."]),
        ({"test": "jest -u"}, ["npx --no-install jest"]),
        (
            {"test": "jest", "posttest": "prettier -w ."},
            ["npx --no-install jest", "npx --no-install prettier --check ."],
        ),
        ({"test": "jest --watch"}, []),
        ({"test": "vitest"}, ["CI=true npm test"]),
        ({"test": "playwright test"}, []),
        ({"test": "npm publish"}, []),
    ],
)
def test_package_scripts(commands, scripts, expected):
    assert list(commands({"package.json": {"scripts": scripts}}).values()) == expected


def test_a_fixer_in_a_workspace_member(commands):
    files = {
        "package.json": {"scripts": {"lint": "pnpm -r lint"}},
        "pnpm-workspace.yaml": "packages: [packages/*]",
        "packages/ui/package.json": {"scripts": {"lint": "eslint --fix ."}},
    }
    assert commands(files) == {"ui-lint": "pnpm exec eslint ."}


def test_hooks_that_fix_are_replaced_by_their_tools(commands):
    files = {".pre-commit-config.yaml": HOOKS, "uv.lock": "", "Makefile": "lint:\n\tpre-commit run --all-files\n"}
    assert commands(files) == {
        "lint": "uv run --frozen --with ruff==0.9.1 ruff check .",
        "types": "uv run --frozen --with pre-commit pre-commit run mypy --all-files",
        "format": "uv run --frozen --with ruff==0.9.1 ruff format --check .",
    }


def test_maven_neither_formats_nor_deploys(commands):
    pom = """<project xmlns="urn:pom"><build><defaultGoal>install deploy</defaultGoal><plugins><plugin>
        <artifactId>spotless-maven-plugin</artifactId><executions><execution><goals><goal>apply</goal></goals>
        </execution></executions></plugin></plugins></build></project>"""
    assert commands({"pom.xml": pom}) == {"tests": "mvn -B verify -Dspotless.apply.skip"}
