"""Reads the manifests, ledger and extensions of musts."""
