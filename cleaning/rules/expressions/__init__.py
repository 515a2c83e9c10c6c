"""SQL expressions: parsed, typed, and compiled to polars."""
