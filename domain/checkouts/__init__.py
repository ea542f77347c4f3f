"""Makes, prepares, updates and removes checkouts: worktrees, and gatedeck's private ones."""
