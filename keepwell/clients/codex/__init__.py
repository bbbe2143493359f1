"""Codex's hook events and transcripts."""
