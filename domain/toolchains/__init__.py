"""Finds the checks that a project really runs, by reading its files. The entry point is `detect.detect`."""
