"""The decisions that only a human can make."""
