"""Whether a preset describes a sample, and with which keys."""
