"""Orders a set of rules into a chain, and judges whether that is sound."""
