"""What the person or an operator does. No tool reaches these."""
