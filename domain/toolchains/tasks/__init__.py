"""Reads the tasks that each task runner defines."""
