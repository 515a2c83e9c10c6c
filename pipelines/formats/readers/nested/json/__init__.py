"""JSON and JSON Lines, of any length."""
