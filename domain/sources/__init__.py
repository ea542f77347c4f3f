"""Reads the formats that define work, with one package for each. `registry.py` lists them."""
