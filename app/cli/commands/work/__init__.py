"""The commands that start, prove and finish work."""
