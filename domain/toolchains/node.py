"""Reads `package.json`: its scripts, the calls to them, and the package manager that runs them."""

import fnmatch
import re
import shlex
from collections.abc import Sequence

from gatedeck.domain.toolchains.folder import Folder, string, strings, table
from gatedeck.domain.toolchains.launchers import program
from gatedeck.domain.toolchains.shell import Script, operands, option_values

MANIFESTS = ("package.json",)
MANAGERS = ("npm", "pnpm", "yarn", "bun")
SCRIPT_RUNNERS = (*MANAGERS, "node", "run-s", "run-p", "npm-run-all", "concurrently", "turbo", "lerna", "nx")

_LOCK_FILES = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
}
_DIR_OPTIONS = ("--prefix", "-C", "--dir", "--cwd")
_OPTIONS_WITH_VALUES = (*_DIR_OPTIONS, "--filter", "-F", "--workspace", "--scope", "--concurrency")
_WORKSPACE_OPTIONS = {"-r", "--recursive", "--filter", "-F", "--workspace", "--workspaces", "-ws"}
_NOT_SCRIPTS = {"install", "i", "ci", "add", "exec", "dlx", "x", "publish", "pack", "config", "audit"}


def scripts(folder: Folder) -> dict[str, Script]:
    """Returns the package's scripts."""
    found = table(folder.json("package.json"), "scripts")
    source = folder.path("package.json")
    return {
        name: Script(text, source)
        for name, text in found.items()
        if isinstance(text, str) and "no test specified" not in text
    }


def run_command(folder: Folder, script: str) -> str:
    """Returns the command that runs a script with the project's package manager."""
    name = manager(folder)
    if script == "test" and name != "bun":
        return f"{name} test"
    return f"{name} run {shlex.quote(script)}"


def exec_prefix(folder: Folder) -> str:
    """Returns the launcher for a program that the package depends on."""
    return {"npm": "npx --no-install", "pnpm": "pnpm exec", "yarn": "yarn run", "bun": "bun run"}[manager(folder)]


def manager(folder: Folder) -> str:
    """Returns the project's package manager."""
    workspace = _install_folder(folder)
    declared = string(workspace.json("package.json").get("packageManager")).partition("@")[0]
    if declared in MANAGERS:
        return declared
    if workspace.has("pnpm-workspace.yaml"):
        return "pnpm"
    return _LOCK_FILES.get(workspace.first(*_LOCK_FILES), "npm")


def setup(folder: Folder) -> tuple[str, str]:
    """Returns the folder in which to install the dependencies, and a command that leaves the lock file alone."""
    workspace = _install_folder(folder)
    name = manager(folder)
    package = workspace.json("package.json")
    if name not in [_LOCK_FILES[file] for file in _LOCK_FILES if workspace.has(file)]:
        if not {"dependencies", "devDependencies", "workspaces"}.intersection(package):
            return workspace.dir, ""
        flag = {"npm": "--no-package-lock", "pnpm": "--no-lockfile", "yarn": "--no-lockfile", "bun": "--no-save"}[name]
        return workspace.dir, f"{name} install {flag}"
    if name == "npm":
        return workspace.dir, "npm ci"
    if name == "yarn" and workspace.has(".yarnrc.yml"):
        return workspace.dir, "yarn install --immutable"
    return workspace.dir, f"{name} install --frozen-lockfile"


def defaults(folder: Folder) -> list[Script]:
    """Returns nothing, since a package names its checks in its scripts."""
    return []


def output_patterns(folder: Folder) -> list[str]:
    """Returns what Node's tools leave behind."""
    return ["node_modules/", f"/{folder.path('coverage')}/", ".nyc_output/", ".eslintcache", "*.tsbuildinfo"]


def called_scripts(folder: Folder, words: Sequence[str]) -> list[tuple[Folder, str, Script]] | None:
    """Returns the folder, name and text of each script that a command runs, or None if it runs none."""
    name = program(words)
    arguments = operands(words[1:], _OPTIONS_WITH_VALUES)
    if name == "concurrently":
        lines = [re.sub(r"^(npm|pnpm|yarn|bun):", "run-s ", argument) for argument in arguments]
        return [(folder, "", Script("\n".join(lines), folder.path("package.json")))]
    if name == "node" and "--run" not in words:
        return None
    if name in MANAGERS and (_NOT_SCRIPTS.intersection(arguments[:1]) or [name, *arguments[:1]] == ["bun", "test"]):
        return None
    for path in option_values(words, *_DIR_OPTIONS):
        folder = folder.at(path)
    folders = [folder]
    options = {word.partition("=")[0] for word in words}
    if name in ("turbo", "lerna", "nx") or _WORKSPACE_OPTIONS & options or "workspaces" in arguments[:1]:
        folders = _members(folder)
    if arguments[:1] == ["workspace"]:
        folders = _members(folder)
        arguments = arguments[2:]
    arguments = [word for word in arguments if word not in ("run", "run-script", "run-many", "workspaces", "foreach")]
    forwarded: Sequence[str] = ()
    if name in MANAGERS and arguments:
        forwarded = words[words.index(arguments[0]) + 1 :]
        arguments = arguments[:1]
        if name == "npm" and "--" not in forwarded:
            forwarded = ()
    found = [call for member in folders for pattern in arguments for call in _matches(member, pattern, forwarded)]
    if not found and name in MANAGERS[1:] and arguments and folders == [folder]:
        # These managers run a dependency's program when no script has the name.
        return [(folder, "", Script(shlex.join([*arguments, *forwarded]), folder.path("package.json")))]
    return found


def _matches(folder: Folder, pattern: str, forwarded: Sequence[str]) -> list[tuple[Folder, str, Script]]:
    available = scripts(folder)
    pattern = pattern.partition(" ")[0]
    if pattern.startswith("/"):
        # A regular expression from the repository is read as a wildcard, which cannot be slow or invalid.
        pattern = "*" + re.sub(r"\.[*+]|\(.*\)|\[.*\][*+]?", "*", pattern.strip("/")) + "*"
        pattern = pattern.replace("*^", "").replace("$*", "")
    found = []
    for name in fnmatch.filter(available, pattern):
        arguments = shlex.join(word for word in forwarded if word != "--")
        text = f"{available[name].text} {arguments}"
        found.append((folder, name, Script(text, available[name].source)))
        found += [(folder, "", available[hook]) for hook in (f"pre{name}", f"post{name}") if hook in available]
    return found


def _workspace_patterns(folder: Folder) -> list[str]:
    declared = folder.json("package.json").get("workspaces")
    patterns = strings(declared)
    for settings in (table(declared), folder.yaml("pnpm-workspace.yaml"), folder.json("lerna.json")):
        patterns += strings(settings.get("packages"))
    return [pattern.removeprefix("./").rstrip("/") for pattern in patterns]


def _is_member(workspace: Folder, path: str) -> bool:
    for pattern in _workspace_patterns(workspace):
        if fnmatch.fnmatchcase(path, pattern) and ("**" in pattern or path.count("/") == pattern.count("/")):
            return True
    return False


def _members(folder: Folder) -> list[Folder]:
    packages = sorted(path.removesuffix("/package.json") for path in folder.files if path.endswith("/package.json"))
    return [folder.at(path) for path in packages if _is_member(folder, path)]


def _install_folder(folder: Folder) -> Folder:
    if folder.has(*_LOCK_FILES):
        return folder
    for parent in folder.with_parents()[1:]:
        if _is_member(parent, folder.dir.removeprefix(parent.dir).lstrip("/")):
            return parent
    return folder
