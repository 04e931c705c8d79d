"""VGECLE and VaDE, as published."""
