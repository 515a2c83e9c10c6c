"""The tables of doc, docx and web pages."""
