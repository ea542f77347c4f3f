"""The `finish` action: it merges work whose checks pass on the merged result."""
