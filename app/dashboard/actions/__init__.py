"""What each acting key asks the user, and which action it then calls."""
