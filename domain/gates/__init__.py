"""The kinds of gate, one module each. `registry.py` lists them."""
