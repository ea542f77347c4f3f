"""Provides the readers and builders that every format uses."""
