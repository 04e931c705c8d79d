"""A placement as the tables that users read."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from nodesure.arrays import (
    Groups,
    Mask,
    compact,
    entries_at,
    largest_entries,
    largest_in_rows,
    membership,
    of_groups,
    rows_of_entries,
    with_values,
)
from nodesure.clusters.hierarchy import Hierarchy
from nodesure.graph import Graph
from nodesure.preprocessing.encoding import EncodedColumns
from nodesure.recipe import Recipe
from nodesure.record import LIST_SEPARATOR, Placement
from nodesure.tabulation.levels import UNPLACED, Levels
from nodesure.tabulation.members import Members, identities
from nodesure.tabulation.traits import traits_of
from nodesure.trust.confidence import Graded, chances_at, graded
from nodesure.trust.status import sure_levels, verdicts

MOST_MEMBERSHIPS = 5


class Tables(NamedTuple):
    nodes: pd.DataFrame
    clusters: pd.DataFrame
    levels: pd.DataFrame
    tree: pd.DataFrame
    memberships: sp.csr_array


def tabulated(
    graph: Graph,
    columns: EncodedColumns | None,
    hierarchy: Hierarchy,
    placement: Placement,
    levels: Levels,
    recipe: Recipe,
) -> Tables:
    grades, shown = graded(hierarchy, placement, list(levels.groups), recipe), levels.shown
    depths = sure_levels(grades, placement, hierarchy.has_structure, recipe)
    traits = traits_of(graph, columns, placement.pieces, len(hierarchy.leaves))
    members = Members(graph, ~columns.missing if columns else np.zeros(graph.n_nodes, bool))
    # Where every node must have a cluster, one that cannot be placed goes with the largest.
    is_unplaced, pieces = placement.pieces < 0, placement.pieces
    if hierarchy.is_exact and not is_unplaced.all():
        largest = np.bincount(grades[shown].clusters[~is_unplaced]).argmax()
        pieces = np.where(is_unplaced, np.argmax(levels.groups[shown] == largest), pieces)

    by_level, branches = {}, []
    for at, (grade, groups, names) in enumerate(
        zip(grades, levels.groups, levels.names, strict=True)
    ):
        by_level[f"cluster_{at + 1}"] = _named(names, groups, pieces)
        table = _cluster_table(members, grade, depths > at, placement, names)
        parents = np.zeros(len(names), np.int64)
        if at:
            parents[groups] = levels.groups[at - 1]
        if at == shown:
            clusters = table.assign(**_relations(hierarchy, groups, names))
            if traits:
                clusters["distinguishing_features"] = traits.of(groups, np.zeros_like(parents))
        if traits:
            table["distinguishing_features"] = traits.of(groups, parents)
        table.insert(0, "level", at + 1)
        table.insert(2, "parent", _optional(levels.names[at - 1][parents], at > 0))
        branches.append(table.iloc[np.argsort(names, kind="stable")])
    by_level |= {f"confidence_{at + 1}": grade.confidence for at, grade in enumerate(grades)}

    grade, names = grades[shown], levels.names[shown]
    chances, order = chances_at(placement, levels.groups[shown]), np.argsort(names, kind="stable")
    is_own = chances.indices == grade.clusters[rows_of_entries(chances)]
    rivals, of_rivals = largest_in_rows(with_values(chances, chances.data * ~is_own))
    runner_up = _optional(names[rivals], of_rivals > 0)
    own_names, own = by_level[f"cluster_{shown + 1}"], entries_at(chances, grade.clusters)
    by_features, by_edges = _holders(hierarchy.clusters, levels)[placement.sides].T
    status, reason = verdicts(
        depths > shown,
        own >= recipe.sure_confidence,
        _n_edges(graph),
        placement,
        (own_names, runner_up.to_numpy(dtype=object), by_features, by_edges),
        hierarchy.has_structure,
        recipe,
    )
    nodes = {
        **identities(graph),
        "cluster": own_names,
        "confidence": grade.confidence,
        "runner_up": runner_up,
        "novelty": np.maximum(1 - placement.closeness.clip(0, 1), placement.foreignness),
        "status": status,
        "reason": reason,
        "sure_level": depths,
    }
    return Tables(
        pd.DataFrame(nodes),
        clusters.iloc[order].reset_index(drop=True),
        pd.DataFrame({"id": graph.ids, **by_level}),
        _stacked(branches),
        _memberships(chances, grade.clusters, of_rivals, placement, order),
    )


def _n_edges(graph: Graph) -> Groups:
    """Each node's, of either sign."""
    starts = graph.adjacency.indptr + (0 if graph.against is None else graph.against.indptr)
    return np.asarray(np.diff(starts))


def _named(names: np.ndarray, groups: Groups, pieces: Groups) -> np.ndarray:
    return np.where(pieces < 0, UNPLACED, names[groups[pieces]])


def _holders(main: Groups, levels: Levels) -> np.ndarray:
    """The name of the shown cluster that holds each main one. None if it is divided, and for -1."""
    groups = levels.groups[levels.shown]
    holders = of_groups(groups, main)
    holders[main[holders[main] != groups]] = -1
    names = np.array([*levels.names[levels.shown], None], dtype=object)
    return np.asarray(names[np.append(holders, -1)])


def _optional(names: np.ndarray, is_present: Mask | bool) -> pd.Series:
    values = pd.Series(names).astype(object if names.dtype == object else "Int64")
    return values.where(np.broadcast_to(is_present, len(names)), None)


def _cluster_table(
    members: Members, grade: Graded, is_sure: Mask, placement: Placement, names: np.ndarray
) -> pd.DataFrame:
    """A row per cluster, in the model's order. Nodes that cannot be placed are in none."""
    slots = grade.clusters + 1
    sizes = np.bincount(slots, minlength=len(names) + 1)[1:]

    def mean_of(values: np.ndarray) -> np.ndarray:
        means: np.ndarray = np.bincount(slots, values, len(names) + 1)[1:] / sizes.clip(min=1)
        return means.round(4)

    who = members.of(grade.clusters, len(names), placement.closeness.clip(0, 1) * grade.confidence)
    figures = {"stability": grade.stability, "confidence": grade.confidence, "sure": is_sure}
    means = {name: mean_of(values) for name, values in figures.items()}
    return pd.DataFrame({"cluster": names, "size": sizes, **means, **who})


def _relations(hierarchy: Hierarchy, groups: Groups, names: np.ndarray) -> dict[str, list[object]]:
    """How many real groups each cluster holds, and the clusters that are one with it."""
    pairs = np.unique(np.c_[groups, hierarchy.leaves], axis=0)
    is_main = np.array_equal(groups, hierarchy.clusters)
    # Off the main level, clusters are one if they are parts of one leaf.
    parts = np.bincount(pairs[:, 0], minlength=len(names))
    kinds = np.where(parts == 1, of_groups(hierarchy.leaves, groups), -1 - np.arange(len(names)))
    kinds = hierarchy.same_as if is_main else kinds
    order = np.argsort(names, kind="stable")
    mates = [order[(kinds[order] == kind) & (order != own)] for own, kind in enumerate(kinds)]
    same_as: list[object] = [LIST_SEPARATOR.join(map(str, names[each])) for each in mates]
    return {"parts": parts.tolist(), "same_as": same_as}


def _stacked(branches: list[pd.DataFrame]) -> pd.DataFrame:
    """Where one level has names, the numbers of the others become text too."""
    if any(table["cluster"].dtype == object for table in branches):
        as_text = dict.fromkeys(("cluster", "parent"), "string")
        branches = [table.astype(as_text) for table in branches]
    return pd.concat(branches, ignore_index=True)


def _memberships(
    chances: sp.csr_array,
    clusters: Groups,
    of_rivals: np.ndarray,
    placement: Placement,
    order: Groups,
) -> sp.csr_array:
    """The likeliest few, with a column for each cluster in `order`.

    A node that was kept in a cluster to keep that alive has it as its likeliest, if only just.
    Its confidence stays as low as the models make it.
    """
    own, totals = entries_at(chances, clusters), chances.sum(axis=1)
    raises = np.where((own > of_rivals) | placement.is_given, 0, 1.001 * of_rivals - own)
    chances = chances + sp.diags_array(raises) @ membership(clusters, len(order))
    chances = sp.csr_array(sp.diags_array(totals / (totals + raises).clip(min=1e-20)) @ chances)
    if np.diff(chances.indptr).max() > MOST_MEMBERSHIPS:
        chances = largest_entries(chances, MOST_MEMBERSHIPS)
    matrix = compact(chances[:, order]).astype(np.float32)
    matrix.eliminate_zeros()
    matrix.sort_indices()
    return matrix
