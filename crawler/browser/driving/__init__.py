"""Starts Chromium, talks to it, and makes sure that it ends."""
