"""Running a query against the store. `keepwell.retrieval` does the ranking."""
