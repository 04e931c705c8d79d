"""Graph formats other than a plain table."""
