"""`gatedeck.yaml`, which holds the checks and rules that outlast a task."""
