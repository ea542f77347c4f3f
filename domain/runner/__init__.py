"""Runs the gates' commands, and records their results."""
