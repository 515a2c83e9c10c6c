"""A run: pages are grouped, cleaned and committed in order, and then reported on."""
