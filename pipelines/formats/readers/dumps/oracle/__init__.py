"""Oracle's binary dumps."""
