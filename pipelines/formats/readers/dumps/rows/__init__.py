"""The values of INSERT and COPY, as the text that the database would print."""
