"""Lasting, private memory for any assistant."""

__version__ = "0.1.0"
