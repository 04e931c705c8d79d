"""Each node's signal, its smoothing, and its embedding."""
