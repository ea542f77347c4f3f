"""Signs and verifies decisions with SSH keys, which an agent cannot forge."""

import json
import os
import subprocess
from collections.abc import Mapping
from typing import Any

from gatedeck.domain.errors import GatedeckError, RefusedError
from gatedeck.domain.git.client import Git
from gatedeck.domain.model.reviewers import Reviewers, bare_key

NAMESPACE = "gatedeck"


def signed_text(fields: Mapping[str, Any]) -> bytes:
    """Gives the part of a record that the signature covers: what is decided, over what, by whom and why."""
    data = {key: value for key, value in fields["data"].items() if key != "signature"}
    covered = [fields[key] for key in ("kind", "subject", "binding", "time", "actor", "supersedes")]
    return json.dumps([*covered, data], sort_keys=True).encode()


def _ssh_keygen(*words: str, text: bytes, can_prompt: bool = False) -> "subprocess.CompletedProcess[bytes]":
    try:
        # In a session of its own, it has no terminal at which to ask for a passphrase.
        command = ["ssh-keygen", "-Y", *words, "-n", NAMESPACE]
        return subprocess.run(command, input=text, capture_output=True, check=False, start_new_session=not can_prompt)
    except OSError:
        raise GatedeckError("signed decisions need ssh-keygen; install OpenSSH's client") from None


def is_genuine(key: str, signature: str, text: bytes) -> bool:
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(prefix="gatedeck-") as folder:
        for name, content in (("allowed", f"reviewer {key}\n"), ("signature", signature)):
            with open(f"{folder}/{name}", "w", errors="replace") as file:
                file.write(content)
        options = ("-f", f"{folder}/allowed", "-I", "reviewer", "-s", f"{folder}/signature")
        return _ssh_keygen("verify", *options, text=text).returncode == 0


def _public_key(path: str) -> str:
    try:
        with open(path if path.endswith(".pub") else f"{path}.pub", errors="replace") as file:
            return bare_key(file.read(16384))
    except OSError:
        return ""


def _ssh_agent_keys() -> list[str]:
    from shutil import which

    if not (os.environ.get("SSH_AUTH_SOCK") and which("ssh-add")):
        return []
    listed = subprocess.run(["ssh-add", "-L"], capture_output=True, text=True, check=False)
    return [bare_key(line) for line in listed.stdout.splitlines()]


def sign(text: bytes, reviewers: Reviewers, git: Git, chosen: str, *, can_prompt: bool) -> dict[str, str]:
    """Signs with the `chosen` key file, or else with the first listed key that is in ssh-agent or in a usual file."""
    from glob import glob
    from tempfile import NamedTemporaryFile

    chosen = chosen or os.environ.get("GATEDECK_KEY", "")
    usual = [git.query("config", "--path", "user.signingKey") or "", *sorted(glob(os.path.expanduser("~/.ssh/*.pub")))]
    candidates = [chosen] if chosen else usual
    files = {}
    # The order is reversed so that, of several files with one key, the first is used.
    for path in reversed(candidates):
        key = _public_key(path)
        if key in reviewers.keys:
            files[key] = path
    in_agent = [key for key in _ssh_agent_keys() if key in reviewers.keys and (key in files or not chosen)]
    usable = [*in_agent, *files]
    key = usable[0] if usable else ""
    if not key:
        where = f"{chosen} is not the key" if chosen else "ssh-agent and ~/.ssh hold no key"
        raise RefusedError(f"only a listed reviewer can decide this, and {where} of one; use --key FILE")
    with NamedTemporaryFile("w", suffix=".pub") as public:
        public.write(f"{key}\n")
        public.flush()
        key_file = public.name if key in in_agent else files[key].removesuffix(".pub")
        done = _ssh_keygen("sign", "-f", key_file, text=text, can_prompt=can_prompt)
    if done.returncode or not is_genuine(key, done.stdout.decode(), text):
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise RefusedError(f"could not sign ({said}); if the key has a passphrase, load it with ssh-add")
    return {"key": key, "ssh": done.stdout.decode()}
