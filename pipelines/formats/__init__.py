"""Bytes to rows of text, for each format that a source can send."""
