"""How far each node's answer can be trusted."""
