"""Works out how gatedeck goes into git's `pre-commit` hook."""

import os
import re

from gatedeck.domain.errors import RefusedError
from gatedeck.domain.system.own_program import own_program
from gatedeck.domain.text import shell_word
from gatedeck.domain.workspace import Workspace

_BLOCK = rb"(?ms)^# gatedeck:begin.*?^# gatedeck:end\r?\n"
_NEW_SCRIPT = b"#!/bin/sh\n"


def script_path(workspace: Workspace) -> str:
    found = workspace.git.run("rev-parse", "--git-path", "hooks/pre-commit").removesuffix("\n")
    path = os.path.realpath(os.path.join(workspace.root, found))
    # husky rewrites its folder `_` at each install. The script there runs the project's own, one folder up.
    return path.replace("/.husky/_/", "/.husky/")


def has_block(script: bytes | None) -> bool:
    return bool(re.search(_BLOCK, script or b""))


def without_block(script: bytes | None) -> bytes | None:
    if script is None or not has_block(script):
        return script
    rest = re.sub(_BLOCK, b"", script)
    return None if rest == _NEW_SCRIPT else rest


def with_block(workspace: Workspace, path: str, script: bytes | None, *, staged: bool) -> bytes:
    layout = workspace.git.layout
    is_in_git_dir = path.startswith(f"{os.path.realpath(layout.common_dir)}/")
    is_in_tree = not is_in_git_dir and path.startswith(f"{workspace.git.top}/")
    program = "gatedeck" if is_in_tree else shell_word(own_program())
    call = f"{program} -C {shell_word(layout.prefix or '.')} {'check --staged' if staged else 'hook commit'}"
    # Only `hook commit` at the top of a repository passes wherever gatedeck is not in use.
    if not (is_in_git_dir or is_in_tree) and (staged or layout.prefix):
        raise RefusedError(
            f"{path} is left as it is, as core.hooksPath may run it in other repositories too; "
            f"have it call `{call}` for this one only"
        )
    rest = without_block(script) or _NEW_SCRIPT
    shebang = re.match(rb"#![^\n]*\b(ba|da|z)?sh\b[^\n]*\n", rest)
    # husky hands its scripts to `sh`, so they need no first line and no mode.
    if "/.husky/" not in path and (not shebang or (script is not None and not os.access(path, os.X_OK))):
        raise RefusedError(f"{path} is left as it is, as it is no shell script that git runs; have it call `{call}`")
    block = f"# gatedeck:begin\nif command -v {program} >/dev/null; then {call} || exit 1; fi\n# gatedeck:end\n"
    start = shebang.end() if shebang else 0
    return rest[:start] + os.fsencode(block) + rest[start:]
