"""Reads MissionForge's missions and results."""
