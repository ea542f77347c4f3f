"""The failures that gatedeck expects. Any other exception is a bug."""

# The exit code for a bug.
BUG = 70


class GatedeckError(Exception):
    """A request or a workspace that cannot be used. The message gives the cause and the remedy."""

    exit_code = 2


class RefusedError(GatedeckError):
    """A well-formed request that the rules do not allow now."""

    exit_code = 1


class ChangedError(RefusedError):
    """What a human was shown changed before they had decided on it."""


class GitError(GatedeckError):
    """Git is missing, or failed."""
