"""One tool to a file: its arguments, its result and its steps."""
