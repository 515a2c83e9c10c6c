"""The commands that work on what is stored, and fetch nothing."""
