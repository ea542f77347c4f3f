"""One module a warning sign. `registry.py` runs them all."""
