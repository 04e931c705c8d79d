"""Columns of one kind, put on a scale where distances between nodes mean something."""
