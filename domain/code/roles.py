"""Tells by its path what a file is for. Every evaluation asks this, so it reads no file and imports no parser."""

import re

_CODE = r"\.(pyi?|[cm]?[jt]sx?|vue|svelte|go|rs|java|kts?|scala|rb|php|cs|swift|c|h|cc|cpp|hpp|exs?|dart|lua|sh|bats)$"
_TEST_MODULE = (
    r"(^|/)(test_[^/]*\.\w+|tests?\.\w+|test-[^/]*\.[cm]?[jt]sx?|[^/]*[._-](tests?|spec|test-d)\.\w+|[^/]*[a-z](Tests?|IT|Spec)\.\w+)$"
    r"|\.bats$|(^|/)(__tests__/.*|tests?/[^/]*)\.[cm]?[jt]sx?$|(^|/)tests/[^/]*\.rs$"
)
_TEST_FOLDER = (
    r"(^|/)(tests?|__tests__|spec|e2e|test[_-]?(data|utils?|helpers?)|fixtures|golden|__(snapshots|mocks|fixtures)__)/"
)
_TEST_SUPPORT = r"(^|/)(conftest\.py|(jest|vitest)\.setup\.\w+|setupTests\.\w+)$|\.(snap|snapshot|ambr|golden)$"
_SETTINGS = (
    r"(^|/)(pyproject\.toml|setup\.cfg|tox\.(ini|toml)|\.?pytest\.(ini|toml)|noxfile\.py|\.?mypy\.ini|pyrightconfig\.json"
    r"|\.?ruff\.toml|\.flake8|\.?pylintrc|\.coveragerc|ty\.toml|hatch\.toml|\.pre-commit-config\.yaml|sitecustomize\.py"
    r"|package\.json|[jt]sconfig[^/]*\.json|biome\.jsonc?|deno\.jsonc?|\.npmrc|node\.config\.json"
    r"|\.(eslint|prettier|mocha|nyc|c8|stylelint|oxlint)(rc[^/]*|ignore)"
    r"|(jest|vitest|vite|eslint|prettier|playwright|ava|xo|karma|stylelint)\.(config|conf|workspace)\.[^/]+"
    r"|eslint-suppressions\.json|mypy-baseline\.txt|\.basedpyright/baseline\.json|\.rubocop_todo\.yml"
    r"|Cargo\.toml|\.?clippy\.toml|\.?rustfmt\.toml|nextest\.toml|\.cargo/config(\.toml)?"
    r"|\.golangci\.\w+|staticcheck\.conf|pom\.xml|build\.gradle(\.kts)?|\.rspec|\.rubocop\.yml|phpunit\.xml(\.dist)?"
    r"|(GNUm|[Mm])akefile|[^/]+\.mk|\.?[Jj]ustfile|Taskfile\.ya?ml|\.?mise\.toml|Rakefile)$"
)
_AUXILIARY = r"(^|/)(docs?|examples?|samples?|bench|benches|benchmarks?|vendor|third_party|node_modules|dist)/"
_WORKFLOW = r"^(\.github/workflows/[^/]+|\.gitlab-ci)\.ya?ml$"


def is_code(path: str) -> bool:
    return bool(re.search(_CODE, path))


def is_test_module(path: str) -> bool:
    """Whether a runner would look for tests in this file."""
    return is_code(path) and bool(re.search(_TEST_MODULE, path)) and not re.search(_TEST_SUPPORT, path)


def is_test_file(path: str) -> bool:
    """Whether it is part of the tests: a test module, a helper, a fixture or a snapshot."""
    if is_settings_file(path) and not re.search(_TEST_FOLDER, path):
        return False
    return is_test_module(path) or bool(re.search(_TEST_FOLDER, path) or re.search(_TEST_SUPPORT, path))


def is_product_code(path: str) -> bool:
    """Whether it is code that the checks are about: not a test, an example, a benchmark or another project's code."""
    # In Java and Kotlin, `example` is a common part of a package's name.
    folders = re.sub(r"/(java|kotlin)/.*", "/", path)
    return is_code(path) and not is_test_file(path) and not re.search(_AUXILIARY, folders)


def is_settings_file(path: str) -> bool:
    """Whether it can say which checks run, or how strict they are."""
    return bool(re.search(_SETTINGS, path))


def is_workflow(path: str) -> bool:
    return bool(re.search(_WORKFLOW, path))
