"""The dashboard's widgets, one pane or dialog to a module. Each is given a view and posts messages."""
