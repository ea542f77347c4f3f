"""Puts a script on the PATH in front of a program."""

import os
import shlex
import shutil

from gatedeck.domain.model.paths import STATE
from gatedeck.domain.system.storage import Storage

# The script takes itself off the PATH, so that the program's name means the real one from then on.
_SCRIPT = """#!/bin/sh
rest=$PATH: kept=
while [ -n "$rest" ]; do
    [ "${{rest%%:*}}" -ef {folder} ] || kept=$kept${{rest%%:*}}:
    rest=${{rest#*:}}
done
PATH=${{kept%:}}
{action}
exec {program} "$@"
"""


def path_with_wrapper(path: str, root: str, program: str, action: str) -> str:
    """Gives a PATH on which the shell code `action` runs before `program`. A missing program stays missing."""
    if os.pathsep in root or not shutil.which(program, path=path):
        return path
    # The folder is the same for every run, since build tools start afresh when the PATH changes.
    storage, name = Storage(root), f"{STATE}/wrappers/{program}/{program}"
    file = storage.path(name)
    script = os.fsencode(_SCRIPT.format(folder=shlex.quote(os.path.dirname(file)), action=action, program=program))
    if storage.content(name) != script:
        storage.write(name, script, durable=False)
    os.chmod(file, 0o755)
    return f"{os.path.dirname(file)}{os.pathsep}{path}"
