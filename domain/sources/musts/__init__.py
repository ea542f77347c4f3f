"""The manifests, ledger and extensions of musts."""
