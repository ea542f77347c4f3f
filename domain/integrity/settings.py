"""Mixes two versions of a settings file: the base's settings for the checks, with the new dependencies."""

import configparser
import io
import json
import posixpath
import re
import tomllib
from collections.abc import Callable, Collection
from contextlib import suppress
from difflib import unified_diff
from typing import Any

import tomlkit

Table = dict[str, Any]

_DEPENDENCY_KEYS = ("deps", "dependencies", "extra-dependencies", "extras", "features", "dependency_groups", "requires")
_PYTHON_PACKAGING = ("uv", "poetry", "setuptools", "setuptools_scm", "flit", "maturin", "scikit-build", "cibuildwheel")
_PYTHON_VERSIONING = ("bumpversion", "bumpver", "commitizen", "towncrier", "semantic_release")
_NODE_CHECKS = (
    *("jest", "vitest", "mocha", "ava", "tap", "nyc", "c8", "tsd", "config"),
    *("eslintConfig", "eslintIgnore", "prettier", "xo", "standard", "stylelint"),
)
_CARGO_CHECKS = (
    *("lints", "profile.test", "profile.dev", "lib.test", "lib.doctest", "lib.harness", "package.autotests", "test"),
    *("workspace.lints", "workspace.default-members", "workspace.exclude"),
)
# Maven and Gradle have dependencies and settings in one file, which only these words tell apart.
_JAVA_CHECKS = (
    r"(?i)skip|exclude|include|surefire|jacoco|checkstyle|spotbugs|ignoreFailures|enabled|minimum|filter|onlyIf"
)
_MAKE_RULE = r"(?m)^([\w./-]+) *:(?!=).*\n(?:\t.*\n?|\n(?=\t))*"


def _take(mixed: Table, base: Table, dotted_key: str) -> None:
    """Gives a key the base's value, or removes it if the base has none."""
    *tables, key = dotted_key.split(".")
    for table in tables:
        if table not in mixed and table not in base:
            return
        mixed, base = mixed.setdefault(table, {}), base.get(table, {})
    if key in base:
        mixed[key] = base[key]
    else:
        mixed.pop(key, None)


def _with_new_dependencies(base: Any, now: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(now, dict)):
        return base
    mixed = {key: _with_new_dependencies(value, now.get(key)) for key, value in base.items()}
    return mixed | {key: now[key] for key in _DEPENDENCY_KEYS if key in now}


def _pyproject(mixed: Table, base: Table) -> None:
    base_tools, tools = base.get("tool", {}), mixed.get("tool", {})
    base = {"tool": _with_new_dependencies(base_tools, tools)}
    for name in {*base_tools, *tools}.difference(_PYTHON_PACKAGING, _PYTHON_VERSIONING):
        # These two both build the package and run its tasks.
        part = {"hatch": "hatch.envs", "pdm": "pdm.scripts"}.get(name, name)
        _take(mixed, base, f"tool.{part}")


def _cargo(mixed: Table, base: Table) -> None:
    for key in _CARGO_CHECKS:
        _take(mixed, base, key)
    if defaults := base.get("features", {}).get("default"):
        features = mixed.setdefault("features", {})
        kept = [name for name in defaults if name in features or name in mixed.get("dependencies", {})]
        features["default"] = list(dict.fromkeys([*features.get("default", ()), *kept]))
    if members := base.get("workspace", {}).get("members"):
        workspace = mixed.setdefault("workspace", {})
        workspace["members"] = list(dict.fromkeys([*workspace.get("members", ()), *members]))


def _package_json(mixed: Table, base: Table) -> None:
    for key in _NODE_CHECKS:
        _take(mixed, base, key)
    base_scripts = base.get("scripts", {})
    # npm runs `pretest` and `posttest` with `test`.
    added = {
        name: script
        for name, script in mixed.get("scripts", {}).items()
        if re.sub("^(pre|post)", "", name) not in base_scripts
    }
    if added or base_scripts:
        mixed["scripts"] = added | base_scripts


def _whole_toml(mixed: Table, base: Table) -> None:
    with_dependencies = _with_new_dependencies(base, mixed)
    mixed.clear()
    mixed.update(with_dependencies)


def _ini(mixed: Table, base: Table) -> None:
    base = _with_new_dependencies(base, mixed)
    for name in {*base, *mixed}:
        if not name.startswith(("metadata", "options", "bumpversion")):
            mixed.pop(name, None)
            if name in base:
                mixed[name] = base[name]


def _read_ini(text: str) -> Table:
    parser = configparser.ConfigParser(interpolation=None, default_section="\0", strict=False)
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    parser.read_string(text)
    return {name: dict(parser[name]) for name in parser.sections()}


def _write_ini(table: Table) -> str:
    parser, text = configparser.ConfigParser(interpolation=None, default_section="\0"), io.StringIO()
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    parser.read_dict(table)
    parser.write(text)
    return text.getvalue()


def _write_json(table: Table) -> str:
    return json.dumps(table, indent=2, ensure_ascii=False) + "\n"


# For each file: how to read it, how to mix it, and how to write it.
_STRUCTURED: dict[str, tuple[Callable[[str], Table], Callable[[Table, Table], None], Callable[[Table], str]]] = {
    "pyproject.toml": (tomllib.loads, _pyproject, tomlkit.dumps),
    "Cargo.toml": (tomllib.loads, _cargo, tomlkit.dumps),
    "tox.toml": (tomllib.loads, _whole_toml, tomlkit.dumps),
    "hatch.toml": (tomllib.loads, _whole_toml, tomlkit.dumps),
    "package.json": (json.loads, _package_json, _write_json),
    "setup.cfg": (_read_ini, _ini, _write_ini),
    "tox.ini": (_read_ini, _ini, _write_ini),
}


def _without_empty_tables(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    inner = {key: _without_empty_tables(one) for key, one in value.items()}
    return {key: one for key, one in inner.items() if one != {}}


def _makefile(base: str, now: str) -> str:
    """The base's rules, and those for new targets."""
    targets: Collection[str] = re.findall(_MAKE_RULE, base)
    added = [rule[0] for rule in re.finditer(_MAKE_RULE, now) if rule[1] not in targets and rule[1][0] != "."]
    return "\n".join([base, *added]) if added else base


def with_base_settings(path: str, base: str | None, now: str | None) -> str | None:
    """Gives the file for the run of the base's checks. That is `now` itself if no check's setting has changed."""
    name = posixpath.basename(path)
    if now is None:
        return base
    if name in _STRUCTURED:
        read, mix, write = _STRUCTURED[name]
        # A file that cannot be read as its kind is taken whole.
        with suppress(ValueError, TypeError, AttributeError, configparser.Error):
            mixed, current = read(now.removeprefix("\ufeff")), read(now.removeprefix("\ufeff"))
            mix(mixed, read(base.removeprefix("\ufeff")) if base else {})
            return now if _without_empty_tables(mixed) == _without_empty_tables(current) else write(mixed)
    if name.lower().endswith("makefile"):
        return _makefile(base, now) if base else now
    if name.startswith(("pom.xml", "build.gradle")):
        lines = unified_diff((base or "").splitlines(), now.splitlines(), n=0)
        return base if base and any(re.search(_JAVA_CHECKS, line) for line in lines) else now
    return base
