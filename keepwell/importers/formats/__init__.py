"""One format to a file. `keepwell.importers.detection` chooses among them."""
