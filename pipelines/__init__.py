"""Turns pages into tables."""
