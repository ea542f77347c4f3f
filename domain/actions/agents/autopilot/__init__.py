"""Carries a whole mission through its agents, with nobody watching."""
