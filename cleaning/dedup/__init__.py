"""Finding repeats: by key, and by sorted neighbourhood under a variance constraint."""
