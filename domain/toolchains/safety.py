"""Recognises commands that are unfit to be checks, and makes formatters and linters read-only."""

import re
from collections.abc import Sequence

from gatedeck.domain.toolchains import go, java, python
from gatedeck.domain.toolchains.folder import Folder
from gatedeck.domain.toolchains.launchers import program
from gatedeck.domain.toolchains.roles import kinds_of_tool
from gatedeck.domain.toolchains.shell import operands

_WRITE_FLAGS = {
    "--fix",
    "--fix-only",
    "--unsafe-fixes",
    "--autofix",
    "--write",
    "--write-changes",
    "--apply",
    "--apply-unsafe",
    "--in-place",
    "--update",
    "--bless",
    "--allow-dirty",
    "--allow-staged",
}
_SNAPSHOT_UPDATE = re.compile(
    r"--(update-?snapshots?|snapshot-update|test-update-snapshots|force-regen|inline-snapshot=(fix|create|update).*)"
    r"|(UPDATE_\w+|INSTA_UPDATE|TAP_SNAPSHOT|SNAPSHOTS|TRYBUILD)=(1|true|always|overwrite)",
    re.IGNORECASE,
)
_SHORT_WRITE_FLAGS = {
    "-u": "jest vitest ava bun react-scripts",
    "-w": "prettier gofmt gofumpt goimports golines gci shfmt codespell misspell typos",
    "-i": "sed perl yapf autopep8 autoflake docformatter clang-format",
    "-r": "cog",
    "-a": "rubocop",
    "-A": "rubocop",
    "-update": "go gotestsum",
    "-fix": "go golangci-lint",
}
# These tools rewrite files unless they get one of the flags. The first is the one to add.
_CHECK_FLAGS = {
    "black": "--check --diff",
    "isort": "--check-only --check -c --diff",
    "ruff format": "--check --diff",
    "hatch fmt": "--check",
    "cargo fmt": "--check",
    "rustfmt": "--check",
    "deno fmt": "--check",
    "oxfmt": "--check --list-different",
    "golangci-lint fmt": "--diff -d",
    "mdformat": "--check",
    "taplo fmt": "--check",
    "taplo format": "--check",
    "stylua": "--check",
    "terraform fmt": "-check",
    "uv lock": "--check --locked",
    "go mod tidy": "-diff",
}
_UNFIT = re.compile(
    r"""(sudo|su|docker|docker-compose|podman|kubectl|helm|ssh|scp|aws|gcloud|gh|apt|apt-get|brew|open|xdg-open
    |codecov|coveralls|goveralls|goreleaser|semantic-release|changeset|vercel|netlify|wrangler|nodemon|watchexec
    |watch|ptw|entr|pytest-watcher|sphinx-autobuild|cypress|lint-staged|pyupgrade|doctoc|reorder-python-imports
    |add-trailing-comma|pretty-quick|fixpack|pip-compile|patch
    |python\ setup\.py\ test|playwright\ test
    |twine\ upload|dprint\ fmt|ufmt\ format|cargo\ (fix|watch|update|insta\ (accept|review))
    |go\ (fmt|fix|generate|get)|poetry\ (lock|update)|vitest\ (watch|dev|bench)|(vite|next|nuxt|mkdocs)\ (dev|serve)
    |git\ (add|commit|push|pull|checkout|switch|reset|restore|clean|stash|tag|apply|merge|rebase|rm|mv)
    |\S+\ (run\ )?(publish|deploy|release|upload))(\ |$)""",
    re.VERBOSE,
)
_HARMLESS = {"echo", "printf", "grep", "test", "[", "[[", "command", "which", "type", "mkdir"}


def is_safe(folder: Folder, words: Sequence[str]) -> bool:
    """Tells whether a command leaves the sources alone, ends by itself and stays on this machine."""
    name = program(words)
    if name in _HARMLESS:
        return True
    if _UNFIT.match(" ".join([name, *operands(words[1:])])) or has_unsafe_flag(words):
        return False
    if name in ("mvn", "gradle"):
        return java.is_safe(folder, words)
    return not _missing_flag(folder, words) and not _is_unknown_fixer(words)


def has_unsafe_flag(words: Sequence[str]) -> bool:
    """Tells whether an argument asks a tool to rewrite files or to keep watching them."""
    name = program(words)
    if name in _HARMLESS:
        return False
    for word in words:
        if _is_write_flag(name, word) or re.fullmatch(r"--(watch|watchAll|ui|looponfail)(=true)?", word):
            return True
        if word == "-w" and name in ("tsc", "vue-tsc", "vitest", "mocha", "ava"):
            return True
    return False


def watches_outside_ci(words: Sequence[str]) -> bool:
    """Tells whether a test runner waits for changes unless the `CI` variable is set."""
    if program(words) == "vitest":
        return not {"run", "--run", "--watch=false", "--no-watch"}.intersection(words)
    return program(words) in ("react-scripts", "craco") and "test" in words


def read_only(folder: Folder, words: Sequence[str]) -> list[str]:
    """Returns the form of a command that only reports. The caller must still ask whether it is safe."""
    name = program(words)
    if name in ("mvn", "gradle"):
        return java.read_only(folder, words)
    if go.is_formatter(words):
        return go.listing_command(words)
    kept = [word for word in words if not _is_write_flag(name, word) and word != "--exit-non-zero-on-fix"]
    if name == "biome":
        kept = [word for word in kept if word != "--unsafe"]
    if name == "prettier" and not {"--check", "-c", "--list-different", "-l"}.intersection(kept):
        kept.insert(1, "--check")
    if name in ("tsc", "vue-tsc") and not {"--noEmit", "--build", "-b"}.intersection(kept):
        kept.append("--noEmit")
    if name == "yapf" and not {"--diff", "-d"}.intersection(kept):
        kept.insert(1, "--diff")
    flag = _missing_flag(folder, kept)
    if flag:
        position = 1
        if name in ("ruff", "cargo", "hatch", "deno", "golangci-lint"):
            position = _after_subcommand(kept)
        kept.insert(position, flag)
    return kept


def _is_unknown_fixer(words: Sequence[str]) -> bool:
    """Tells whether a program or script is named like a formatter, with no sign that it only reports."""
    name = program(words)
    if name in ("python", "node", "tsx", "ts-node"):
        name = program(operands(words[1:]))
    if kinds_of_tool(words) or not re.search(r"(fmt|format|formatter|(?<![a-z])fix|fixer)(?![a-z])", name):
        return False
    return not re.search(r"check|diff|lint|verify|dry-?run| -[ldn]\b", " ".join(words))


def _after_subcommand(words: Sequence[str]) -> int:
    for index, word in enumerate(words):
        if word in ("check", "format", "fmt"):
            return index + 1
    return 1


def _is_write_flag(name: str, word: str) -> bool:
    if word.removesuffix("=true") in _WRITE_FLAGS or _SNAPSHOT_UPDATE.fullmatch(word):
        return True
    if name in ("sed", "perl") and re.match(r"-[a-z]?i", word):
        return True
    if name in ("gofmt", "gofumpt", "goimports") and re.fullmatch(r"-[lsd]*w[lsd]*", word):
        return True
    return name in _SHORT_WRITE_FLAGS.get(word, "").split()


def _missing_flag(folder: Folder, words: Sequence[str]) -> str:
    """Returns the flag that a command lacks to stop it from rewriting files, or an empty string."""
    if "--version" in words:
        return ""
    line = " ".join([program(words), *operands(words[1:]), ""])
    for tool, flags in _CHECK_FLAGS.items():
        if line.startswith(tool + " "):
            if set(flags.split()).intersection(words):
                return ""
            return flags.split()[0]
    if line.startswith("ruff ") and not {"--no-fix", "--diff"}.intersection(words) and python.ruff_fixes(folder):
        return "--no-fix"
    if line.startswith("golangci-lint run ") and "--fix=false" not in words and _golangci_fixes(folder):
        return "--fix=false"
    return ""


def _golangci_fixes(folder: Folder) -> bool:
    for parent in folder.with_parents():
        settings = parent.text(parent.first(".golangci.yml", ".golangci.yaml", ".golangci.toml"))
        if re.search(r"^\s*fix\s*[:=]\s*true", settings, re.MULTILINE):
            return True
    return False
