"""Columns as numbers, and nearest neighbours."""
