"""What is particular to each client: its configuration, hook events and transcripts."""
