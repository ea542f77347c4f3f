"""One module a command, grouped as in `gatedeck --help`."""
