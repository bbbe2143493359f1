"""Cursor's hook events and transcripts."""
