"""Learns each test's result from the run of a command."""
