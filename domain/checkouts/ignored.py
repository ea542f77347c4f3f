"""Sorts a checkout's git-ignored files into installed dependencies, tools' caches, and the rest."""

import os
from collections.abc import Iterator

from gatedeck.domain.git.client import Git
from gatedeck.domain.model.paths import LOCAL
from gatedeck.domain.vendors.registry import all_vendors

# A cache that has no CACHEDIR.TAG is known by its name.
_CACHE_FOLDERS = (
    *(".hypothesis", ".tox", ".nox", ".eggs", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".import_linter_cache"),
    *(".gradle", ".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache", ".nyc_output", "htmlcov", "__pycache__"),
    ".egg-info",
)
_CACHE_FILES = (
    *(".pyc", ".pyo", ".tsbuildinfo", "/.eslintcache", "/.stylelintcache", "/.DS_Store"),
    *("/.coverage", "/coverage.xml", "/coverage.out", "/junit.xml"),
)
_AGENTS_FILES = tuple(f"/{path}" for vendor in all_vendors() for path in vendor.generated_files)
# The folders of coverage reports and of Java's builds are known by what is in them.
_OUTPUT_MARKERS = {
    "coverage": ("lcov.info", "lcov-report", "coverage-final.json", "clover.xml", "tmp"),
    "target": ("maven-status", "surefire-reports"),
    "build": ("classes", "test-results"),
}


def is_virtual_environment(path: str) -> bool:
    return os.path.isfile(f"{path}/pyvenv.cfg")


def is_dependency_folder(path: str) -> bool:
    return is_virtual_environment(path) or (os.path.basename(path) == "node_modules" and os.path.isdir(path))


def is_tagged_cache(path: str) -> bool:
    return os.path.isfile(f"{path}/CACHEDIR.TAG")


def is_made_by_a_tool(path: str) -> bool:
    """Whether an installer, a check or gatedeck makes this file or folder again by itself."""
    if not os.path.isdir(path):
        return path.endswith(_CACHE_FILES + _AGENTS_FILES)
    if any(os.path.exists(f"{path}/{marker}") for marker in _OUTPUT_MARKERS.get(os.path.basename(path), ())):
        return True
    return path.endswith((*_CACHE_FOLDERS, f"/{LOCAL}")) or is_tagged_cache(path) or is_dependency_folder(path)


def ignored_paths(git: Git) -> list[str]:
    """Lists the ignored files under git's folder. A folder that has no other files stands for all that is in it."""
    listed = git.run("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory").split("\0")[:-1]
    outermost: list[str] = []
    for path in sorted(listed):
        if not (outermost and outermost[-1].endswith("/") and path.startswith(outermost[-1])):
            outermost.append(path)
    return [path.removesuffix("/") for path in outermost]


def contents(root: str, path: str) -> Iterator[str]:
    """Gives the files and links at or under a path. A tool's folder, or a repository, is given whole."""
    full = f"{root}/{path}"
    if os.path.islink(full) or not os.path.isdir(full) or is_made_by_a_tool(full) or os.path.exists(f"{full}/.git"):
        yield path
        return
    for name in sorted(os.listdir(full)):
        yield from contents(root, f"{path}/{name}")
