"""Work that nobody waits for. Any process can resume it."""
