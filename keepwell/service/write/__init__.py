"""The one write path: screen, read what is related, plan, apply."""
