"""The places in a sample at which there may be rows, for each format."""
