"""The actions that start, prove and finish work."""
