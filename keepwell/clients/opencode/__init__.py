"""opencode's hook events and transcripts."""
