"""Defines what each action key asks the user, and which domain action it then calls."""
