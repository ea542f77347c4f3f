"""Stored records, their authors and their signatures."""
