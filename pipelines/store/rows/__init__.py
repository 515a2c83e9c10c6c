"""The tables that hold users' rows."""
