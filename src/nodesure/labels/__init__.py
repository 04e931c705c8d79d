"""Classes, label sets and novelty, from a few labels."""
