"""What is particular to SQLite, and the FAISS cache that goes with it."""
