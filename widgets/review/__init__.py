"""The screen on which a human reviews a piece of work."""
