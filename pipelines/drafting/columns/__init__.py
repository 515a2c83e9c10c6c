"""The name, type, fixes and markers of each column."""
