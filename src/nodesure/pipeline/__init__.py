"""The stages in order: short recipes over the parts below."""
