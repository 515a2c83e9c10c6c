"""XML, read twice: for its shapes, and then for its records."""
