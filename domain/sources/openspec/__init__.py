"""Reads the change folders of OpenSpec and spec-superflow."""
