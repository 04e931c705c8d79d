"""An embedding, a cluster and a measure of trust for every node of a graph."""
