"""The local channel over which a running server answers Claude Code's hooks."""
