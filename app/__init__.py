"""The command line, the dashboard and their wiring. Decisions belong to `domain`."""
