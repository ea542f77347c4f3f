"""The commands for agents and their hooks."""
