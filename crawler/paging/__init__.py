"""The ways from one page to the next."""
