"""The files that `type: file` columns link to."""
