"""Missing and suspect edges, learned from edges that are hidden on purpose."""
