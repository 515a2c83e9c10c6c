"""Finds resized and re-encoded copies among images and clips. Needs the extra `media`."""
