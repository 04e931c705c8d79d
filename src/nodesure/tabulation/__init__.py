"""A method's findings as the tables and the summary that users read."""
