"""Questions to git: status, trees, diffs and branches."""
