"""Claude Code's hook events and transcripts."""
