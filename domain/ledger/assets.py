"""Checks the files that are attached to evidence by their content, and stores them under its hash."""

import hashlib
import json
import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from gatedeck.domain.errors import GatedeckError, RefusedError
from gatedeck.domain.model.paths import ASSETS
from gatedeck.domain.model.record_data import StoredAsset
from gatedeck.domain.system.storage import Storage

LARGEST_ASSET = 50 * 2**20


def _reports_failure(report: object) -> bool:
    if not isinstance(report, dict):
        return False
    fields = {key.lower(): str(value).lower() for key, value in report.items()}
    if any(fields.get(key, "").startswith(("fail", "error")) for key in ("status", "result", "verdict", "outcome")):
        return True
    return any(fields.get(key) == "false" for key in ("passed", "success", "ok"))


class Asset(NamedTuple):
    name: str
    content: bytes

    def is_of_kind(self, kind: str) -> bool:
        import puremagic

        try:
            if kind in ("image", "video"):
                return any(match.mime_type.startswith(kind) for match in puremagic.magic_string(self.content))
            if kind in ("json", "report"):
                document = json.loads(self.content)
                return kind == "json" or not _reports_failure(document)
        except (ValueError, RecursionError, puremagic.PureError):
            return False
        return kind != "log" or b"\0" not in self.content

    def store(self, storage: Storage) -> StoredAsset:
        path = f"{ASSETS}/{hashlib.sha256(self.content).hexdigest()}"
        if suffix := re.search(r"\.[A-Za-z0-9]{1,8}$", self.name):
            path += suffix[0].lower()
        storage.write(path, self.content)
        return {"name": self.name, "path": path}


def read_assets(paths: Sequence[str], required_kinds: Sequence[str]) -> list[Asset]:
    assets = []
    for path in paths:
        if not os.path.isfile(path):
            raise GatedeckError(f"the asset {path} is not a file")
        if not 0 < os.path.getsize(path) <= LARGEST_ASSET:
            raise RefusedError(f"the asset {path} is empty, or over the limit of {LARGEST_ASSET // 2**20} MiB")
        with open(path, "rb") as file:
            assets.append(Asset(os.path.basename(path), file.read()))
    for kind in required_kinds:
        if not any(asset.is_of_kind(kind) for asset in assets):
            found = ""
            if assets:
                found = ", going by their content"
                if kind == "report":
                    found += " (JSON that tells of no failure)"
            raise RefusedError(
                f"this gate needs an asset of kind {kind}, and none is attached{found}; use --asset FILE"
            )
    return assets
