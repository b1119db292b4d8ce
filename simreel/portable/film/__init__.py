"""A film of a run, drawn by salabim's own animator."""
