"""Content digests that are the same on every machine."""

import hashlib
import json


def digest(*values: object) -> str:
    """SHA-256 of JSON-compatible values, whatever the order of their keys."""
    return hashlib.sha256(json.dumps(values, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
