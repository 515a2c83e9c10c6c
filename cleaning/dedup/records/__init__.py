"""Finds the rows of a table that stand for the same thing, without labels."""
