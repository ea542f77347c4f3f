"""What a piece of work changed, where it is, and whether it is closed."""
