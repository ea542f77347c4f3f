"""Reads the revisions and the decision records, and builds the timeline."""
