"""Files, caches, locks, processes and tmux."""
