"""The skills that `gatedeck install` gives to agents."""
