"""The commands with which a human decides."""
