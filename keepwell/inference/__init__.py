"""Preparing and running models."""
