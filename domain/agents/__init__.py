"""The agents at work in a repository's worktrees. All that is kept of them stays out of git."""
