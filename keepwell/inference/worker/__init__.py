"""Everything that imports torch. It runs only in a child process."""
