"""A record as a page, and as plots."""
