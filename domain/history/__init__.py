"""Revisions, decision records and the timeline."""
