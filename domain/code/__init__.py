"""Reads a project's source code: its tests, and the signs of a shortcut in a change."""
