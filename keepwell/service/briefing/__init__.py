"""The parts of a briefing that are the same whatever the query."""
