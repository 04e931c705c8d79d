"""From ties to draws, from draws to a tree, and each node's place in it."""
