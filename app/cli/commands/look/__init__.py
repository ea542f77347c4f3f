"""The commands that run nothing and change nothing."""
