"""Forgetting: select, read what is related, plan, and apply the plan."""
