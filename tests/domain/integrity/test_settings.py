"""The base's settings for the checks are mixed with the new dependencies."""

import json
import tomllib

import pytest
from gatedeck.domain.integrity.settings import with_base_settings

PYPROJECT = '[project]\nversion = "%s"\n[tool.uv]\nindex = "%s"\n[tool.coverage.report]\nfail_under = %d\n'


@pytest.mark.parametrize(
    ("path", "base", "now"),
    [
        ("pyproject.toml", PYPROJECT % ("1", "a", 90), PYPROJECT % ("2", "b", 90)),
        ("pyproject.toml", PYPROJECT % ("1", "a", 90), "\ufeff" + (PYPROJECT % ("1", "a", 90)).replace("\n", "\r\n")),
        ("pyproject.toml", '[tool.tox.env_run_base]\ndeps = ["a"]', '[tool.tox.env_run_base]\ndeps = ["a", "b"]'),
        ("tox.ini", "[testenv]\ndeps = a\ncommands = pytest", "[testenv]\ndeps =\n  a\n  b\ncommands = pytest"),
        ("setup.cfg", "[metadata]\nversion = 1", "[metadata]\nversion = 2"),
        (
            "package.json",
            '{"scripts": {"test": "a"}}',
            '{"scripts": {"test": "a", "dev": "b"}, "dependencies": {"c": "1"}}',
        ),
        ("Cargo.toml", '[dependencies]\na = "1"', '[dependencies]\na = "2"'),
        ("pom.xml", "<project>\n</project>", "<project>\n<dependency>a</dependency>\n</project>"),
    ],
)
def test_versions_and_dependencies_are_no_settings(path, base, now):
    assert with_base_settings(path, base, now) == now


def test_a_lowered_bar_comes_back_beside_the_new_dependencies():
    mixed = with_base_settings("pyproject.toml", PYPROJECT % ("1", "a", 90), PYPROJECT % ("2", "b", 50))
    assert tomllib.loads(mixed) == tomllib.loads(PYPROJECT % ("2", "b", 90))


def test_a_script_that_npm_would_run_with_the_tests_is_left_out():
    now = {"scripts": {"pretest": "rm test/a.js", "test": "b"}, "jest": {"bail": 1}, "dependencies": {"c": "1"}}
    mixed = with_base_settings("package.json", '{"scripts": {"test": "a"}}', json.dumps(now))
    assert json.loads(mixed) == {"scripts": {"test": "a"}, "dependencies": {"c": "1"}}


@pytest.mark.parametrize(
    ("path", "base", "now"),
    [
        (".eslintignore", None, "src"),
        ("pyproject.toml", "[tool.ruff]", "not [toml"),
        ("Makefile", "ARGS =\ntest:\n\tpytest $(ARGS)\n", "ARGS = -k a\ntest:\n\tpytest $(ARGS)\n"),
        ("pom.xml", "<a>\n</a>", "<a>\n<skipTests>true</skipTests>\n</a>"),
    ],
)
def test_other_files_come_back_whole(path, base, now):
    assert with_base_settings(path, base, now) == base
