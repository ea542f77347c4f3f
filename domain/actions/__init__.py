"""Everything that writes. A command and its key call the same function here."""
