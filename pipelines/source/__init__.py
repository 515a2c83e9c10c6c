"""The source file: its keys, how it is read and checked, and what fills its placeholders."""
