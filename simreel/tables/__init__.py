"""Tables as people save them, and the times in their cells."""
