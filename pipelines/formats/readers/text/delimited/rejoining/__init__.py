"""Records that a line break outside quotes has broken."""
