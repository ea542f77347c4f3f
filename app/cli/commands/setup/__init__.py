"""The commands that set a project up."""
