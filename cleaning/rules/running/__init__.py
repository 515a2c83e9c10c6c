"""Runs a chain of rules on rows."""
