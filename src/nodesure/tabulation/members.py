"""Who is in each cluster: its typical nodes, and its mix of types and of batches."""

import numpy as np
import pandas as pd

from nodesure.arrays import Floats, Groups, Mask, Texts, largest_entries, membership
from nodesure.graph import Graph
from nodesure.record import LIST_SEPARATOR

TYPICAL_NODES = 5
MOST_IN_A_MIX = 12


def identities(graph: Graph) -> dict[str, Texts]:
    """The leading columns of `nodes`."""
    columns = {"id": graph.ids, "name": graph.names, "type": graph.types, "batch": graph.batches}
    return {name: values for name, values in columns.items() if values is not None}


class Members:
    """The columns of a cluster table that follow from who the nodes are."""

    def __init__(self, graph: Graph, has_features: Mask) -> None:
        self._graph, self._has_features = graph, has_features
        kinds = {"types": graph.types, "batches": graph.batches}
        self._kinds = {
            name: pd.factorize(values, sort=True)
            for name, values in kinds.items()
            if values is not None
        }

    def of(self, clusters: Groups, count: int, typicality: Floats) -> dict[str, list[str]]:
        """`typicality` lies between 0 and 1."""
        columns, eligible = {}, clusters
        if "types" in self._kinds:
            codes, types = self._kinds["types"]
            main = self._main_types(clusters, count, codes, len(types))
            eligible = np.where(codes == main[clusters], clusters, -1)
            columns["typical_type"] = np.append(types, "")[main].tolist()
        # One sort, by cluster and then by falling typicality.
        order = np.argsort(eligible - typicality.astype(float) / 2)
        ends = np.bincount(eligible + 1, minlength=count + 1).cumsum()
        typical = [rows[:TYPICAL_NODES] for rows in np.split(order, ends[:-1])[1:]]
        listed = {"typical_nodes": [LIST_SEPARATOR.join(self._graph.ids[rows]) for rows in typical]}
        if (names := self._graph.names) is not None:
            listed["typical_names"] = [_names(names[at], self._graph.ids[at]) for at in typical]
        mixes = {name: _mixes(clusters, count, *kinds) for name, kinds in self._kinds.items()}
        return listed | columns | mixes

    def _main_types(self, clusters: Groups, count: int, codes: Groups, n_types: int) -> Groups:
        """The type with the most members that have features, or else with the most members."""
        votes = membership(clusters, count, float).T * (self._has_features * len(codes) + 1)
        tally = (votes @ membership(codes, n_types, float)).toarray()
        return np.asarray(np.c_[np.zeros(count), tally].argmax(axis=1) - 1)


def _names(names: Texts, ids: Texts) -> str:
    """One entry for each id, which stands in for a blank."""
    shown = np.where(pd.isna(names), ids, names)
    return LIST_SEPARATOR.join(name.replace(LIST_SEPARATOR, ", ") for name in shown)


def _mixes(clusters: Groups, count: int, codes: Groups, kinds: Texts) -> list[str]:
    """Such as `paper (120); author (80)`, the commonest first."""
    tally = (membership(clusters, count, int).T @ membership(codes, len(kinds), int)).tocsr()
    tally.sort_indices()
    top = largest_entries(tally, MOST_IN_A_MIX)
    entries = [f"{kind} ({size})" for kind, size in zip(kinds[top.indices], top.data, strict=True)]
    spans = zip(top.indptr, top.indptr[1:], tally.sum(axis=1) - top.sum(axis=1), strict=False)
    return [
        LIST_SEPARATOR.join(entries[start:end] + [f"others ({rest})"] * bool(rest))
        for start, end, rest in spans
    ]
