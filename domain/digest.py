"""Content digests that are the same on every machine."""

import hashlib
import json

_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False).encode


def digest(*values: object) -> str:
    """SHA-256 of JSON-compatible values, whatever the order of their keys."""
    return hashlib.sha256(_canonical(values).encode()).hexdigest()
