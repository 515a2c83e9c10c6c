"""Files on this machine that a user names: found, written whole, or read for labels and pins."""
