"""The tables and columns that a script declares."""
