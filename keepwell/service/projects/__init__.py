"""Which project a call belongs to, and the commands on projects."""
