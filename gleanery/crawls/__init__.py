"""Starts crawls, stops them, and tells how they came out."""
