"""Reads and edits Mission Spec's files. `mission.yaml` is gatedeck's own format too."""
