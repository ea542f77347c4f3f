"""Turns the definitions, the ledger and the checkout into a board. It writes nothing."""
