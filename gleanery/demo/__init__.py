"""`gleanery demo`: a dirty sensor site on loopback, and a harvest of it."""
