"""The models as scikit-learn estimators."""

from nodesure.estimators.models import VGCL, VGECLE, NodeSure

__all__ = ["VGCL", "VGECLE", "NodeSure"]
