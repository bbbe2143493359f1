"""The steps of import and export. `importing` and `exporting` are the ways in."""
