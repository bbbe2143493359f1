"""The database and its caches. SQL is the truth."""
