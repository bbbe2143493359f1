"""Alembic migrations, named NNNN_subject.py after their revision."""
