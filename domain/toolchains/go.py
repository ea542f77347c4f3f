"""Knows the usual checks of a Go module."""

import re
from collections.abc import Sequence

from gatedeck.domain.toolchains.folder import Folder
from gatedeck.domain.toolchains.launchers import program
from gatedeck.domain.toolchains.shell import Script, operands

MANIFESTS = ("go.mod",)


def defaults(folder: Folder) -> list[Script]:
    """Returns the usual checks of a Go module."""
    if not folder.has("go.mod"):
        return []
    source = folder.path("go.mod")
    scripts = [Script("go test ./...", source)]
    settings = folder.first(".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json")
    if settings:
        scripts.append(Script("golangci-lint run", folder.path(settings)))
    return [*scripts, Script("go vet ./...", source)]


def is_formatter(words: Sequence[str]) -> bool:
    """Tells whether a command calls one of the formatters that exit with 0 whatever they find."""
    return program(words) in ("gofmt", "gofumpt", "goimports")


def listing_command(words: Sequence[str]) -> list[str]:
    """Returns a formatter's command that lists the files which it would change."""
    arguments = [word for word in words[1:] if not re.fullmatch(r"-[dlw]+", word)]
    if not operands(arguments, ["-local"]):
        arguments.append(".")
    return [words[0], "-l", *arguments]


def output_patterns(folder: Folder) -> list[str]:
    """Returns the usual names of coverage profiles. Go keeps everything else outside the project."""
    return ["coverage.out", "coverage.txt", "cover.out"]
