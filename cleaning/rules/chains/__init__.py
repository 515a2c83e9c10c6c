"""The order of a set of rules, and the faults in it that need no proof."""
