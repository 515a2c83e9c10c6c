"""Reads and writes the `gleanery_*` tables."""
