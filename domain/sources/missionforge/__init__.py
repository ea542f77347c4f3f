"""MissionForge's missions and results."""
