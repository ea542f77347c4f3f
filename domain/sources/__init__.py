"""The formats that define work, one package each. `registry.py` lists them."""
