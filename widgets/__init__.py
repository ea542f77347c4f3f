"""One pane or dialog a module: a board goes in, messages come out."""
