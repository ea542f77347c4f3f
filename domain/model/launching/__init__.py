"""The data of launched agents, and of autopilot."""
