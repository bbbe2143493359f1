"""What the clients' hooks ask for. A running server answers, or else the hook's own process."""
