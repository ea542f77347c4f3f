"""The commands that keep the project's history."""
