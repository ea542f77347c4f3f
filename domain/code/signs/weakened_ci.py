"""A check in CI that can no longer fail, or that CI no longer runs."""

import re
from collections.abc import Iterator, Sequence

from gatedeck.domain.code.roles import is_workflow
from gatedeck.domain.code.types import FileChange, Repository, WarningSign
from gatedeck.domain.code.workflows import Command, commands_in

# Projects swap one tool for another, so a check is gone only if nothing with its purpose remains.
_PURPOSES = {
    "tests": r"\b(tests?|pytest|unittest|nextest|jest|vitest|mocha|rspec|phpunit|ctest|gotestsum|richtest)\b",
    "lint": r"\b(lint|ruff|flake8|pylint|eslint|biome|clippy|vet|golangci|staticcheck|rubocop|shellcheck)\b",
    "types": r"\b(mypy|pyright|tsc|typecheck|type-check|typing)\b",
}
# These run whatever the project has set them up to run.
_TASK_RUNNER = re.compile(r"\b(tox|nox|make|just|hatch run|pre-commit|prek|mvnw?|gradlew?|check|verify|ci)\b|^\./")
_NOT_A_CHECK = re.compile(
    r"^(echo|cd|cp|mv|rm|mkdir|export|if|test|curl|git|sed|\w+=\S*$)\b|\b(install|add|npm ci|sync)\b[^&;]*$"
)


def find(changes: Sequence[FileChange], repository: Repository) -> Iterator[WarningSign]:
    versions = {change.path: change for change in changes if is_workflow(change.path)}
    if not versions:
        return
    paths = {path for word in ("jobs", "script") for path in repository.files_with(word) if is_workflow(path)}
    texts = {path: repository.text(path) for path in paths} | {path: change.new for path, change in versions.items()}
    current = {path: commands_in(text) for path, text in texts.items()}
    enforced = {command.text for commands in current.values() for command in _enforced_checks(commands)}
    old = {path: commands_in(change.old) or [] for path, change in versions.items()}
    old_texts = {command.text for commands in old.values() for command in commands}
    added = {command.text for path in versions for command in _enforced_checks(current[path])} - old_texts
    for path, before in old.items():
        after = current[path]
        if after is None:
            continue
        for text in dict.fromkeys(command.text for command in _enforced_checks(before)):
            if text in enforced:
                continue
            excused = _excused_version(text, after, before)
            if excused is not None:
                message = f"With {excused.excuse}, `{excused.text}` can no longer fail CI: take that out again."
                yield WarningSign("weakened-ci", path, excused.line, message, text)
            elif not _is_replaced(text, enforced, added):
                yield WarningSign("weakened-ci", path, 1, f"CI no longer runs `{text}`: put the step back.", text)


def _purposes(text: str) -> set[str]:
    return {purpose for purpose, pattern in _PURPOSES.items() if re.search(pattern, text)}


def _enforced_checks(commands: list[Command] | None) -> list[Command]:
    return [command for command in commands or [] if not command.excuse and _is_check(command.text)]


def _is_check(text: str) -> bool:
    return not _NOT_A_CHECK.search(text) and bool(_purposes(text) or _TASK_RUNNER.search(text))


def _excused_version(text: str, after: list[Command], before: list[Command]) -> Command | None:
    """The command, perhaps with other arguments, where it now cannot fail."""
    known = {command.text for command in before} - {text}
    for command in after:
        if not command.excuse or command.text in known or not _is_check(command.text):
            continue
        if command.text == text or _purposes(command.text) & _purposes(text):
            return command
    return None


def _is_replaced(text: str, enforced: set[str], added: set[str]) -> bool:
    purposes = _purposes(text)
    if any(_TASK_RUNNER.search(other) for other in added):
        return True
    if not purposes:
        return bool(added) or any(other.split()[0] == text.split()[0] for other in enforced)
    return purposes <= {purpose for other in enforced for purpose in _purposes(other)}
