"""A fetched page, and the text of its declared columns."""
