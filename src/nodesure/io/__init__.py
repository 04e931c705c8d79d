"""Readers, converters, data sets and the result folder."""
