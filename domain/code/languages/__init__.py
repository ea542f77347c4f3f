"""One module a language. `registry.py` picks one by the name of a file."""
