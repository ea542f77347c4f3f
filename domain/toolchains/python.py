"""Knows the usual checks of a Python project, from the settings of its tools."""

import re
import shlex

from gatedeck.domain.toolchains.folder import Folder, table
from gatedeck.domain.toolchains.shell import Script

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "requirements.txt", "Pipfile", "manage.py")

_TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests?)\.py$")
_SETTINGS_FILES = {
    "pytest": ("pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py"),
    "ruff": ("ruff.toml", ".ruff.toml"),
    "flake8": (".flake8",),
    "mypy": ("mypy.ini", ".mypy.ini"),
    "pyright": ("pyrightconfig.json",),
}


def defaults(folder: Folder) -> list[Script]:
    """Returns a check for the project's tests, and one for each tool that has settings."""
    commands = {
        "ruff": "ruff check .",
        "flake8": "flake8",
        "mypy": mypy_command(folder),
        "pyright": "pyright",
        "black": "black --check .",
    }
    scripts = _tests(folder)
    for tool, command in commands.items():
        settings = _settings_file(folder, tool)
        if settings:
            scripts.append(Script(command, folder.path(settings)))
    if "format" in folder.tool_settings("ruff") or "format" in folder.toml(folder.first(*_SETTINGS_FILES["ruff"])):
        scripts.append(Script("ruff format --check .", folder.path(_settings_file(folder, "ruff"))))
    return scripts


def output_patterns(folder: Folder) -> list[str]:
    """Returns what Python's tools leave behind, less the caches that ignore themselves."""
    return ["__pycache__/", "*.egg-info/", ".coverage", ".coverage.*", "coverage.xml", "htmlcov/"]


def ruff_fixes(folder: Folder) -> bool:
    """Tells whether any ruff settings in the repository turn fixing on."""
    # Settings extend one another and apply per folder, so any of the files may take effect.
    for path in folder.top.files:
        if path.endswith("ruff.toml"):
            settings = folder.top.toml(path)
        elif path.endswith("pyproject.toml"):
            settings = table(folder.top.toml(path), "tool", "ruff")
        else:
            continue
        if settings.get("fix") or settings.get("fix-only") or settings.get("extend"):
            return True
    return False


def mypy_command(folder: Folder) -> str:
    """Returns a mypy command, which names files only if the settings do not."""
    name = _settings_file(folder, "mypy")
    settings = table(folder.ini(name), "mypy")
    if name == "pyproject.toml":
        settings = folder.tool_settings("mypy")
    if {"files", "packages", "modules"}.intersection(settings):
        return "mypy"
    if any(path.startswith("src/") and path.endswith(".py") for path in folder.files):
        return "mypy src"
    packages = {path.partition("/")[0] for path in folder.files if re.fullmatch(r"\w+/__init__\.py", path)}
    packages -= {"test", "tests", "docs", "examples", "scripts", "benchmarks"}
    return shlex.join(["mypy", *(sorted(packages) or ["."])])


def _settings_file(folder: Folder, tool: str) -> str:
    own_file = folder.first(*_SETTINGS_FILES.get(tool, ()))
    if own_file:
        return own_file
    if tool in folder.tool_settings():
        return "pyproject.toml"
    for name in ("setup.cfg", "tox.ini"):
        if {tool, f"tool:{tool}"}.intersection(folder.ini(name)):
            return name
    return ""


def _tests(folder: Folder) -> list[Script]:
    settings = _settings_file(folder, "pytest")
    if settings:
        return [Script("python -m pytest", folder.path(settings))]
    nested = tuple(path.removesuffix("pyproject.toml") for path in folder.files if path.endswith("/pyproject.toml"))
    tests = sorted(path for path in folder.files if _TEST_FILE.search(path) and not path.startswith(nested))
    if not tests:
        return []
    source = folder.path(tests[0])
    if any("pytest" in folder.text(name) for name in (*MANIFESTS, "requirements-dev.txt", *tests[:20])):
        return [Script("python -m pytest", source)]
    if folder.has("manage.py"):
        return [Script("python manage.py test", folder.path("manage.py"))]
    if not all("unittest" in folder.text(path) for path in tests[:20]):
        return [Script("python -m pytest", source)]
    parent = tests[0].partition("/")[0]
    if parent in ("tests", "test") and not folder.has(f"{parent}/__init__.py"):
        return [Script(f"python -m unittest discover -s {parent}", source)]
    return [Script("python -m unittest discover", source)]
