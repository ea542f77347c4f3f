"""The actions that run nothing and change nothing. `status` and `check` are `Workspace.board`."""
