"""`fit`, `audit` and `apply` for AnnData, by scanpy's conventions."""

from nodesure.tl.tools import apply, audit, fit

__all__ = ["apply", "audit", "fit"]
