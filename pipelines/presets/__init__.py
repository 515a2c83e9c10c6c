"""Presets: the source files in `shipped/`, and how a user's file is laid over one."""
