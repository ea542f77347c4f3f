"""The files that configure a project's checks. An edit to one of them can weaken a check without touching it."""

import posixpath
import re

from gatedeck.domain.toolchains.folder import Folder

_NAMES = re.compile(
    r"pyproject\.toml|setup\.cfg|tox\.(ini|toml)|\.?ruff\.toml|\.flake8|\.?mypy\.ini|noxfile\.py|hatch\.toml"
    r"|package\.json|(jest|vitest|playwright|eslint)\.config\.\w+|\.(eslintrc|mocharc)(\.\w+)?|tsconfig\.json"
    r"|Cargo\.toml|\.?clippy\.toml|go\.mod|\.golangci\.ya?ml|pom\.xml|build\.gradle(\.kts)?"
    r"|(GNUm|M|m)akefile|\.?[jJ]ustfile|\.?mise\.toml|[tT]askfile\.ya?ml|\.pre-commit-config\.yaml"
)
# These take effect as soon as somebody creates them.
_FOR_PYTEST = ("pytest.ini", "conftest.py")


def configuration_files(folder: Folder, *, has_python: bool) -> list[str]:
    """Gives patterns for those of a folder in which checks run."""
    paths = [path for path in sorted(folder.files) if posixpath.dirname(path) == folder.dir]
    found = [path for path in paths if _NAMES.fullmatch(posixpath.basename(path))]
    if has_python:
        found += _FOR_PYTEST
    return found
