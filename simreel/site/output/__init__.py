"""What a build writes: a folder, a single file or a notebook's cell."""
