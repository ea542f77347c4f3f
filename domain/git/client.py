"""Runs git without disturbing it: no index lock, no helper programs, no inherited repository."""

import os
import re
import subprocess
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from gatedeck.domain.errors import GitError
from gatedeck.domain.system.environment import clean_environment

# Without the first two, git misses an edit of the same size whose mtime was restored.
_SETTINGS = (
    "core.trustctime=true",
    "core.checkStat=default",
    "core.fsmonitor=false",
    "log.showSignature=false",
    "log.showRoot=true",
    "log.follow=false",
    "core.quotePath=false",
    "i18n.logOutputEncoding=UTF-8",
)
# `git replace` would give a commit other files or parents here than it has in any clone.
_VARIABLES = {"GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C", "GIT_NO_REPLACE_OBJECTS": "1"}
NO_HOOKS = f"core.hooksPath={os.devnull}"

_PATHS_PER_CALL = 500
_SAMPLE_BYTES = 64 * 1024
BRANCHES = ("for-each-ref", "--format=%(refname) %(objectname) %(symref) %(upstream)", "refs/heads", "refs/remotes")
LAYOUT = ("rev-parse", "--absolute-git-dir", "--git-common-dir", "--show-prefix")
# The commands that `begin_early` started, by folder and words. The output of each is used once.
_begun: dict[tuple[str, tuple[str, ...]], Callable[..., str]] = {}

# This is called with each git command before it runs. `--verbose` sets it.
_trace: Callable[[str], None] | None = None


def trace_git(listener: Callable[[str], None]) -> None:
    global _trace
    _trace = listener


def path_lines(paths: list[str]) -> bytes:
    """Encodes paths for git to read one to a line. They are quoted, because a name can contain a newline."""
    escapes = {ord("\\"): "\\\\", ord('"'): '\\"', ord("\n"): "\\n", ord("\r"): "\\r"}
    return os.fsencode("".join(f'"{path.translate(escapes)}"\n' for path in paths))


def _has_crlf(path: str) -> bool:
    with suppress(OSError), open(path, "rb") as file:
        return b"\r\n" in file.read(_SAMPLE_BYTES)
    return False


class _AnsweredNoError(GitError):
    """Git exited with 1 and said nothing, which is how it answers a question with no."""


class Layout(NamedTuple):
    """Where a checkout's git folders are.

    `prefix` is the path from the top of the checkout to the workspace. It is empty, or ends in a slash.
    """

    git_dir: str
    common_dir: str
    prefix: str

    @property
    def is_linked_worktree(self) -> bool:
        return self.git_dir != self.common_dir


class Git:
    def __init__(self, root: str, *settings: str) -> None:
        """Each of `settings` is NAME=VALUE, and overrides the user's."""
        self.root = root
        self._environment = clean_environment() | _VARIABLES
        self._command = ["git", *(word for setting in (*_SETTINGS, *settings) for word in ("-c", setting))]
        # How many queries have failed with an error, and not with a plain "no". Nothing may be cached from those.
        self.failed_queries = 0

    def start(
        self,
        *words: str,
        env: Mapping[str, str] | None = None,
        exit_codes: Collection[int] = (0,),
        wrapper: Sequence[str] = (),
    ) -> Callable[..., str]:
        """Starts a command, and gives a function that sends it any input and waits for its output.

        A `wrapper` is a program that is given the command to run. No signal to gatedeck's process group reaches it.
        """
        if env is None and (begun := _begun.pop((self.root, words), None)):
            return begun
        if _trace:
            _trace("git " + " ".join(words))
        try:
            process = subprocess.Popen(
                [*wrapper, *self._command, *words],
                cwd=self.root,
                env={**self._environment, **(env or {})},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=bool(wrapper),
            )
        except OSError as error:
            cause = f"{error.strerror}; is git installed?"
            if not os.path.isdir(self.root):
                cause = "the folder is gone"
            raise GitError(f"cannot run git in {self.root}: {cause}") from None

        def wait(stdin: bytes = b"") -> str:
            output, errors = process.communicate(stdin)
            if process.returncode and b"not a git repository" in errors:
                raise GitError(f"{self.root} is not in a git repository; run `git init` there")
            if process.returncode not in exit_codes:
                message = f"git {words[0]} failed: {os.fsdecode(errors).strip()}"
                raise _AnsweredNoError(message) if process.returncode == 1 and not errors else GitError(message)
            return os.fsdecode(output)

        return wait

    def begin_early(self, *words: str) -> None:
        """Starts a command whose output will be asked for soon, so that git works while Python imports."""
        _begun[self.root, words] = self.start(*words)

    def run(self, *words: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return self.start(*words, env=env)(stdin)

    def query(self, *words: str) -> str | None:
        """Gives a command's output, or None if it fails. Use it where git answers "no" by failing."""
        try:
            return self.run(*words).removesuffix("\n")
        except _AnsweredNoError:
            return None
        except GitError:
            self.failed_queries += 1
            return None

    def resolve(self, name: str) -> str:
        """Gives the id of an object, or "" if there is none of that name."""
        return self.query("rev-parse", "--verify", "--quiet", "--end-of-options", name) or ""

    def commit(self, revision: str) -> str:
        """Gives the id of the commit that a user named, or raises an error."""
        if not (found := self.resolve(f"{revision}^{{commit}}")):
            raise GitError(f"'{revision}' is no commit of this repository; fetch it first")
        return found

    def is_ancestor(self, earlier: str, later: str) -> bool:
        return self.query("merge-base", "--is-ancestor", "--end-of-options", earlier, later) is not None

    def is_ignored(self, path: str) -> bool:
        # The second form is for a missing folder, which a pattern such as `dist/` would not match.
        return self.query("check-ignore", "--", f"./{path}", f"./{path}/") is not None

    def is_shallow(self) -> bool:
        return self.query("rev-parse", "--is-shallow-repository") == "true"

    @property
    def has_other_worktrees(self) -> bool:
        return self.layout.is_linked_worktree or os.path.isdir(f"{self.layout.common_dir}/worktrees")

    def worktrees(self) -> Iterator[tuple[str, str]]:
        """Gives this workspace's folder in each worktree, with its branch. A detached HEAD gives a short commit id."""
        for block in self.run("worktree", "list", "--porcelain").split("\n\n"):
            fields = {key: value for key, _, value in (line.partition(" ") for line in block.split("\n"))}
            if "worktree" in fields:
                branch = fields.get("branch", fields.get("HEAD", "")[:12]).removeprefix("refs/heads/")
                top = fields["worktree"]
                if top == self.layout.common_dir and "bare" not in fields:
                    top = self._main_worktree()
                yield os.path.realpath(f"{top}/{self.layout.prefix}"), branch

    def _main_worktree(self) -> str:
        """Git lists the git folder in its place if the two are apart, as in a submodule. It may not know better."""
        if not self.layout.is_linked_worktree:
            return self.top
        folder = self.query("config", "--file", f"{self.layout.common_dir}/config", "core.worktree")
        return os.path.join(self.layout.common_dir, folder or "")

    @cached_property
    def layout(self) -> Layout:
        lines = self.run(*LAYOUT).split("\n")
        return Layout(lines[0], os.path.normpath(os.path.join(self.root, lines[1])), lines[2])

    @cached_property
    def top(self) -> str:
        """The top folder of the checkout."""
        return os.path.normpath(os.path.join(self.root, *[".."] * self.layout.prefix.count("/")))

    def hash_files(self, paths: list[str], *options: str, env: Mapping[str, str] | None = None) -> list[str]:
        """Gives the blob ids of working files, with the line-end conversions that `git add` would make."""
        unconverted = self._kept_with_crlf(paths)
        blobs: dict[str, str] = {}
        for group, more in (
            ([path for path in paths if path not in unconverted], ()),
            (list(unconverted), ("--no-filters",)),
        ):
            if group:
                # Git reads these paths from the top of the checkout, not from its working directory.
                lines = path_lines([self.layout.prefix + path for path in group])
                found = self.run("hash-object", *options, *more, "--stdin-paths", stdin=lines, env=env).split()
                blobs |= dict(zip(group, found, strict=True))
        return [blobs[path] for path in paths]

    def _kept_with_crlf(self, paths: list[str]) -> set[str]:
        """Finds the files that were committed with CRLF. `git add` leaves those alone, but `hash-object` does not."""
        candidates = [path for path in paths if _has_crlf(f"{self.root}/{path}")]
        kept = set()
        for start in range(0, len(candidates), _PATHS_PER_CALL):
            specs = [f":(literal){path}" for path in candidates[start : start + _PATHS_PER_CALL]]
            for row in self.run("ls-files", "-z", "--eol", "--", *specs).split("\0"):
                info, _, path = row.partition("\t")
                # A plain `text` attribute converts the file whatever was committed.
                if info.startswith(("i/crlf", "i/mixed")) and not re.search(r"attr/text(?!=auto)", info):
                    kept.add(path)
        return kept
