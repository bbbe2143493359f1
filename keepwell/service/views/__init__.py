"""The dashboard's queries and edits, one page to a file."""
