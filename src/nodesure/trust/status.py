"""A verdict on each node, with its reason in plain words."""

from typing import NamedTuple

import numpy as np
import numpy.typing as npt
import pandas as pd

from nodesure.arrays import Floats, Mask, Texts
from nodesure.record import REVIEW, SURE, UNKNOWN

SURE_CONFIDENCE = 0.85
LEAST_CLOSENESS = 0.2  # the cosine with the nearest cluster
FEW_EDGES = 2
UNSTABLE = 0.5  # agreement with other fits


class Signs(NamedTuple):
    confidence: Floats
    agreement: Floats
    closeness: Floats
    n_edges: npt.NDArray[np.integer]
    blank: Mask
    conflicted: Mask


def verdicts(
    signs: Signs, clusters: Texts, runners_up: Texts, has_structure: bool
) -> tuple[Texts, Texts]:
    """Each node's status and reason. The first rule that holds decides."""
    is_alone = len(pd.unique(clusters)) == 1
    doubted = signs.confidence < SURE_CONFIDENCE
    rules: list[tuple[Mask | bool, str, str]] = [
        (signs.blank, UNKNOWN, "too few edges"),
        (is_alone and not has_structure, UNKNOWN, "no cluster structure found"),
        (not has_structure, REVIEW, "the edges show no cluster structure"),
        (~doubted & (signs.agreement < UNSTABLE), REVIEW, "its cluster is unstable"),
        (~doubted, SURE, ""),
        (signs.closeness < LEAST_CLOSENESS, UNKNOWN, "unlike any cluster"),
        (signs.conflicted, REVIEW, "features and neighbours disagree"),
        (signs.n_edges < FEW_EDGES, REVIEW, "too few edges"),
        (pd.isna(runners_up), REVIEW, "unlike any cluster"),
    ]
    holds = [np.broadcast_to(condition, doubted.shape) for condition, _, _ in rules]
    first = np.select(holds, list(range(len(rules))), default=len(rules))
    status = np.array([*(status for _, status, _ in rules), REVIEW], dtype=object)[first]
    reasons = np.array([*(reason for _, _, reason in rules), ""], dtype=object)[first]
    between = first == len(rules)
    pairs = zip(clusters[between], runners_up[between], strict=True)
    reasons[between] = [f"between clusters {own} and {other}" for own, other in pairs]
    return status, reasons
