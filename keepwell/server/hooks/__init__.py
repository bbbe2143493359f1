"""The local channel over which a running server answers the clients' hooks."""
