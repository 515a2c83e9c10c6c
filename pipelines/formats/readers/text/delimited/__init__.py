"""Text with a separator. `table` is the way in; polars reads what `proof` shows to be regular."""
