"""Finds the program behind a launcher such as `uv run`, `npx` or `python -m`."""

import posixpath
import re
from collections.abc import Sequence

from gatedeck.domain.toolchains.shell import ASSIGNMENT

PYTHON_MANAGERS = {"uv", "uvx", "poetry", "pdm", "pipenv", "pipx", "hatch", "pixi", "rye"}

_UV_OPTIONS = """--group --only-group --no-group --extra --no-extra --with --with-requirements --with-editable --python
    -p --package --project --directory --from --resolution --env-file --index --exclude-newer --prerelease"""

# Each launcher, with those of its options that take a value.
_LAUNCHERS = {
    "uv run": _UV_OPTIONS,
    "uv tool run": _UV_OPTIONS,
    "uvx": _UV_OPTIONS,
    "poetry run": "",
    "pdm run": "-p",
    "pipenv run": "",
    "rye run": "",
    "hatch run": "",
    "pipx run": "--spec --python",
    "coverage run": "--source --rcfile --include --omit --data-file --context --concurrency",
    "bundle exec": "",
    "npx": "-p --package",
    "bunx": "",
    "bun x": "",
    "npm exec": "",
    "pnpm exec": "",
    "pnpm dlx": "",
    "yarn exec": "",
    "yarn dlx": "",
    "go tool": "-modfile",
    "go run": "-modfile -tags",
    "rustup run": "",
    "mise exec": "",
    "mise x": "",
    "env": "-u",
    "cross-env": "",
    "dotenv": "-e",
    "exec": "",
    "time": "",
    "xvfb-run": "-s",
    "xargs": "-n -I -P -L",
    "nyc": "--exclude -x --include --reporter -r --require",
    "c8": "--exclude -x --include --reporter -r --lines --branches --functions --statements",
}
_ALIASES = {
    "py.test": "pytest",
    "pip3": "pip",
    "gmake": "make",
    "mvnw": "mvn",
    "gradlew": "gradle",
    "_mocha": "mocha",
    "richgo": "go",
    "gotest": "go",
    "prek": "pre-commit",
    "pre_commit": "pre-commit",
    "npm-run-all2": "npm-run-all",
}


def program(words: Sequence[str]) -> str:
    """Returns the usual name of the program that a command starts, without its folder or version."""
    if not words:
        return ""
    name = posixpath.basename(re.sub(r"/v\d+(@.*)?$", "", words[0]))
    variable = re.fullmatch(r"\$\{?(\w+)\}?", name)
    if variable:
        # A variable that holds a program is mostly named after it.
        name = variable[1].lower().removesuffix("_bin").replace("_", "-")
    name = re.sub(r"^\$\{\w+\}|(?<=.)(@|==).*|\.[cm]?js$", "", name)
    if re.fullmatch(r"python[\d.]*", name):
        return "python"
    return _ALIASES.get(name, name)


def launched(words: Sequence[str]) -> Sequence[str]:
    """Returns the command that a launcher starts, or nothing if the words begin with no launcher."""
    if words and ASSIGNMENT.fullmatch(words[0]):
        return words[1:]
    name = program(words)
    if name == "python":
        return _python_module(words[1:])
    if name == "node":
        for index, word in enumerate(words):
            if "node_modules/" in word and not word.startswith("-"):
                return words[index:]
    for length in (3, 2, 1):
        launcher = " ".join([name, *words[1:length]])
        if launcher in _LAUNCHERS:
            rest = _skip_options(words[length:], _LAUNCHERS[launcher].split())
            if launcher == "rustup run":
                return rest[1:]
            return rest
    return ()


def innermost(words: Sequence[str]) -> Sequence[str]:
    """Returns a command less all of its launchers."""
    while rest := launched(words):
        words = rest
    return words


def _python_module(arguments: Sequence[str]) -> Sequence[str]:
    remaining = iter(enumerate(arguments))
    for index, word in remaining:
        if re.fullmatch(r"-[A-Za-z]*m", word):
            return arguments[index + 1 :]
        if word in ("-X", "-W"):
            next(remaining, None)
        elif not word.startswith("-"):
            break
    return ()


def _skip_options(words: Sequence[str], options_with_values: Sequence[str]) -> Sequence[str]:
    while words and words[0].startswith("-"):
        if words[0] in options_with_values:
            words = words[1:]
        words = words[1:]
    return words
