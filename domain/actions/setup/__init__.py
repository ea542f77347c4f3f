"""The actions that set a project up."""
