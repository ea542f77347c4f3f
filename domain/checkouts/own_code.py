"""Keeps a command to the code of the checkout that it runs in.

An environment that was installed from another checkout leads there, so a check would pass on files that it never saw.
"""

import os
import re
import shutil
from functools import cached_property
from glob import escape, glob

from gatedeck.domain.git.client import Git

_PYTHON_STARTUP = os.path.join(os.path.dirname(__file__), "python_startup")
_PIP_INSTALL = r"(?<![\w/.-])(pip3?|python[\d.]* -m pip) install\b[^;&|\n]*"
_THE_PROJECT = r" (-e\b|--editable\b|['\"]?\.(?![\w.]))"
# With one of these, a command chooses the environment itself.
_OWN_ENVIRONMENT = r"venv|virtualenv|activate|\buv\b|\brun\b"


def chooses_its_environment(command: str) -> bool:
    return bool(re.search(_OWN_ENVIRONMENT, command))


class Checkouts:
    """This checkout among the repository's others."""

    def __init__(self, git: Git) -> None:
        self._git = git

    @cached_property
    def others(self) -> list[str]:
        """The top folders of the other checkouts."""
        if not self._git.has_other_worktrees:
            return []
        return [top for top, _ in Git(self._git.top).worktrees() if top != self._git.top]

    def _top_of(self, path: str) -> str:
        """Gives the innermost checkout that has this path; empty if none has."""
        tops = (top for top in (self._git.top, *self.others) if f"{path}/".startswith(f"{top}/"))
        return max(tops, key=len, default="")

    def _counterpart(self, path: str) -> str:
        """For a path in another checkout, gives the same place in this one. Gives "" for any other path."""
        real = os.path.realpath(path)
        top = self._top_of(real)
        if not os.path.isabs(path) or top in ("", self._git.top):
            return ""
        return self._git.top + real.removeprefix(top)

    def variables(self) -> dict[str, str]:
        """Gives the variables to set for a check. An empty value unsets one."""
        if not self.others:
            return {}
        programs = []
        for folder in os.get_exec_path():
            if os.path.isdir(self._counterpart(folder)):
                programs.append(self._counterpart(folder))
            programs.append(folder)
        variables = {
            "PATH": os.pathsep.join(programs),
            "PYTHONPATH": os.pathsep.join(filter(None, [_PYTHON_STARTUP, os.environ.get("PYTHONPATH")])),
            "GATEDECK_CHECKOUTS": "\n".join([self._git.top, *self.others]),
        }
        environment = self._counterpart(os.environ.get("VIRTUAL_ENV", ""))
        if os.path.isdir(environment):
            variables["VIRTUAL_ENV"] = environment
        if modules := os.environ.get("NODE_PATH"):
            variables["NODE_PATH"] = os.pathsep.join(self._counterpart(one) or one for one in modules.split(os.pathsep))
        return variables

    def variables_for_setup(self) -> dict[str, str]:
        """Installers such as Poetry fill the environment that is active, which must not be another checkout's."""
        variables = self.variables()
        return {"VIRTUAL_ENV": "", "UV_PROJECT_ENVIRONMENT": ""} | variables

    def _linked_package(self, folder: str) -> str:
        """Finds a link in the `node_modules` that Node would use here, which leads to another checkout's own code."""
        while not os.path.isdir(f"{folder}/node_modules"):
            if folder == os.path.dirname(folder):
                return ""
            folder = os.path.dirname(folder)
        for pattern in ("*", "@*/*"):
            for package in glob(f"{escape(folder)}/node_modules/{pattern}"):
                real = os.path.realpath(package)
                if "/node_modules/" not in real and self._counterpart(real):
                    return package
        return ""

    def reason_not_to_install(self, command: str, *, is_setup: bool) -> str:
        """A list of requirements can name the project too, so any `pip install` counts in `setup`."""
        pattern = _PIP_INSTALL if is_setup else _PIP_INSTALL + _THE_PROJECT
        if not (self._git.layout.is_linked_worktree and re.search(pattern, command)) or chooses_its_environment(
            command
        ):
            return ""
        pip = shutil.which("pip", path=self.variables().get("PATH")) or ""
        if self._top_of(os.path.realpath(os.path.dirname(pip))) == self._git.top:
            return ""
        return (
            "it would install into a Python environment that other checkouts use; "
            "install into one of its own, as `python3 -m venv .venv && .venv/bin/pip install -e .` does"
        )

    def reason_not_to_run(self, command: str, folder: str) -> str:
        """Says why the command would mix this checkout with another, despite `variables`; empty if it would not."""
        if not self.others:
            return ""
        if reason := self.reason_not_to_install(command, is_setup=False):
            return reason
        has_node_project = any(os.path.exists(f"{place}/package.json") for place in (folder, self._git.top))
        if has_node_project and (package := self._linked_package(folder)):
            return (
                f"{package} leads to {os.path.realpath(package)}, the code of another checkout; "
                "give this checkout a node_modules of its own"
            )
        return ""
