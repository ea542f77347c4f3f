"""The dashboard's style sheets."""
