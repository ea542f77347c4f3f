"""The coding agents that gatedeck knows, one class each. `registry.py` lists them."""
