"""The rows of a page, found as its source file says, in each format that a source can send."""
