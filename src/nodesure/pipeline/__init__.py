"""A whole model, and the jobs that end in a record."""
