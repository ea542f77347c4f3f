"""The actions that keep the project's history."""
