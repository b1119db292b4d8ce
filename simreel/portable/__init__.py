"""Pure Python that runs, file for file, both at build time and in the reader's browser."""
