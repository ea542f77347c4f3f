"""The readers and builders that every format uses."""
