"""The `gatedeck` command: arguments, printing and the error boundary."""
