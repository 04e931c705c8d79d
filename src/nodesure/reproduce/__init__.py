"""The papers' experiments and their baselines."""
