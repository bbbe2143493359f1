"""One part of the dashboard to a file."""
