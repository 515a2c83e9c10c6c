"""`gleanery dedup` on a table file, and `gleanery.dedup` on a frame."""
