"""Immutable data and pure rules. Nothing here reads or writes."""
