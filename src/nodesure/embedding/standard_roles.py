"""A node's direction and times of activity as columns of its embedding."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nodesure.arrays import Floats

MOST_DEVIATIONS = 3  # a hub, or a date long after the fit, must not outweigh all else


@dataclass(frozen=True, eq=False)
class StandardRoles:
    """By name, the mean and the deviation of each role that varied in the fitted graph."""

    moments: dict[str, tuple[float, float]]

    @classmethod
    def fit(cls, roles: dict[str, Floats]) -> Self:
        known = {name: role[np.isfinite(role)].astype(np.float64) for name, role in roles.items()}
        varying = {name: role for name, role in known.items() if len(role) and np.ptp(role)}
        return cls(
            {name: (float(role.mean()), float(role.std())) for name, role in varying.items()}
        )

    def transform(self, roles: dict[str, Floats], n_nodes: int) -> Floats:
        """Rows of about length 1. What this graph lacks counts as usual."""
        columns = np.zeros((n_nodes, len(self.moments)), np.float32)
        for column, (name, (mean, deviation)) in zip(columns.T, self.moments.items(), strict=True):
            if name in roles:
                scores = np.nan_to_num((roles[name] - mean) / deviation)
                column[:] = scores.clip(-MOST_DEVIATIONS, MOST_DEVIATIONS)
        return columns / np.float32(max(len(self.moments), 1) ** 0.5)
