"""The models as scikit-learn estimators."""

from nodesure.estimators.models import VGCL, VGECLE

__all__ = ["VGCL", "VGECLE"]
