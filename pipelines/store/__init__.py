"""The SQL database. No other package imports SQLAlchemy."""
