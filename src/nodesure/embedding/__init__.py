"""Each node's signal, its smoothing, and the encoder."""
