"""VGCL, VI-InfoNCE and InfoNCE, as published."""
