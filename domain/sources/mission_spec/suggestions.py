"""Suggests the command that a criterion's prose seems to name. Only `bind` links a command to a criterion."""

import re

_SUCCESS = r"(?i)\b(succeeds?|pass(es|ed|ing)?|clean|green|validated|without warnings|exits? 0)\b|통과|성공"
_PROGRAMS = "cargo|npm|pnpm|yarn|bun|pytest|go test|make|node -e|tox|python3? -m"
_PHRASE = (
    r"(?<![\w`-])(cargo (test|build|check|clippy|fmt)|(npm|pnpm|yarn|bun) (run [\w:.-]*\w|test|lint|build)"
    r"|pytest|go test)(?![\w:-])( (-D warnings|--?[\w=-]*|\./\S*|\w+/[\w./]*\w))*"
)


def suggested_command(criterion: str) -> str:
    prose = re.sub(r"`[^`]*`", "", criterion)
    if not re.search(_SUCCESS, prose):
        return ""
    quoted = re.findall(rf"`((?:{_PROGRAMS})\b[^`]*)`", criterion)
    phrases = [found[0] for found in re.finditer(_PHRASE, prose)]
    return " && ".join(dict.fromkeys([*quoted, *phrases]))
