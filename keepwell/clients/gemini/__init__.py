"""Gemini CLI's hook events and transcripts."""
