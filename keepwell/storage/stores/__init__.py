"""The queries, one subject to a file. They are the same on both databases."""
