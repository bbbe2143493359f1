"""Pure rules: no I/O, and time is passed in."""
