"""What a user can ask for, one module a command, grouped as in `gatedeck --help`."""
