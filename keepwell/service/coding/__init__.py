"""What a coding agent needs to pick up the work: records, commands, files and rules."""
