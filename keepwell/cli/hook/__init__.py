"""`keepwell hook`. Until it finds that no server answers, it imports only the standard library."""
