"""How each kind of SQL is cut into statements and tokens."""
