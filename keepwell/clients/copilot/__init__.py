"""Copilot's hook events and transcripts."""
