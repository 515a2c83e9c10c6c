"""Keeps a stored table free of near-duplicates and of matching records."""
