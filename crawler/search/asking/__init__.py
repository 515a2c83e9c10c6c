"""Puts one query to a form, and reads its result pages as an answer."""
