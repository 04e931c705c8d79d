"""The ways to fit a graph: the default, and the models of the two papers."""
