"""Setting Keepwell up in the applications that use it, and checking that it works there."""
