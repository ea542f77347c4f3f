"""The channels through which somebody acts, as records name them."""

PROMPT = "prompt"
DASHBOARD = "dashboard"
RELAY = "relay"
