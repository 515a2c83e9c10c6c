"""From a source's addresses and files to its pages, in one fixed order."""
