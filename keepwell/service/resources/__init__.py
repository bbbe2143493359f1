"""What is read through a resource or a prompt."""
