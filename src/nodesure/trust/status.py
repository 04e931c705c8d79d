"""A verdict on each node, with its reason in plain words."""

import numpy as np
import pandas as pd

from nodesure.arrays import Groups, Mask, Texts
from nodesure.recipe import Recipe
from nodesure.record import REVIEW, SURE, UNKNOWN, Placement
from nodesure.trust.confidence import Graded

DISAGREE = "features and neighbours disagree"


def sure_levels(
    grades: list[Graded], placement: Placement, has_structure: bool, recipe: Recipe
) -> Groups:
    """The deepest level down to which each node is sure, counted from 1."""
    is_sure = np.stack([grade.confidence >= recipe.sure_confidence for grade in grades])
    return np.asarray(is_sure.cumprod(axis=0).sum(axis=0) * (has_structure & ~placement.is_blank))


def verdicts(
    is_sure: Mask,
    is_unstable: Mask,
    n_edges: Groups,
    placement: Placement,
    names: tuple[np.ndarray, Texts, Texts, Texts],
    has_structure: bool,
    recipe: Recipe,
) -> tuple[Texts, Texts]:
    """Each node's status and reason, from the first rule that holds.

    `names` are of its cluster, its runner-up, and those that its features and its edges point to.
    """
    clusters, runners_up, by_features, by_edges = names
    is_conflicted = pd.notna(by_features) & pd.notna(by_edges)
    is_conflicted[is_conflicted] = by_features[is_conflicted] != by_edges[is_conflicted]
    is_alone = len(pd.unique(clusters[~placement.is_blank])) == 1
    is_foreign = placement.foreignness > 0
    rules: list[tuple[Mask | bool, str, str]] = [
        (is_sure, SURE, ""),
        (is_foreign, UNKNOWN, "in a new community"),
        (placement.is_blank, UNKNOWN, "too few edges"),
        (is_alone and not has_structure, UNKNOWN, "no cluster structure found"),
        (not has_structure, REVIEW, "the edges show no cluster structure"),
        (is_unstable, REVIEW, "its cluster is unstable"),
        (placement.closeness < recipe.least_closeness, UNKNOWN, "unlike any cluster"),
        (is_conflicted, REVIEW, DISAGREE),
        (n_edges <= 1, REVIEW, "too few edges"),
        (pd.isna(runners_up), REVIEW, "its cluster is unstable"),
    ]
    holds = [np.broadcast_to(condition, is_sure.shape) for condition, _, _ in rules]
    first = np.select(holds, list(range(len(rules))), default=len(rules))
    status = np.array([*(status for _, status, _ in rules), REVIEW], dtype=object)[first]
    reasons = np.array([*(reason for _, _, reason in rules), ""], dtype=object)[first]
    between = first == len(rules)
    pairs = zip(clusters[between], runners_up[between], strict=True)
    reasons[between] = [f"between clusters {own} and {other}" for own, other in pairs]
    torn = reasons == DISAGREE
    reasons[torn] = [
        f"{DISAGREE}: features point to cluster {one}, neighbours to {other}"
        for one, other in zip(by_features[torn], by_edges[torn], strict=True)
    ]
    return status, reasons
