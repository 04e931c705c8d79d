"""Bayesian layers, and the one training loop."""
