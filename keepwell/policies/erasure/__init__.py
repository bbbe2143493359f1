"""Deciding what forgetting erases, scrubs and leaves."""
