"""A user's own table file, read whole and written back with its cells as they came."""
