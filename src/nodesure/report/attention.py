"""Nodes that need a reader's attention for a reason that `nodes` does not state."""

import numpy as np
import pandas as pd

from nodesure.arrays import Groups, Mask, largest_in_rows
from nodesure.record import LIST_SEPARATOR, Record
from nodesure.report.links import cluster_places


def better_places(record: Record) -> Groups:
    """The row of the cluster in which a node more likely than not belongs, if not its own; or -1.

    Only an audit keeps nodes out of their likeliest clusters. One that has no real border with
    the node's own is no better place.
    """
    own, (best, chance) = cluster_places(record), largest_in_rows(record.memberships)
    rows = np.flatnonzero((own >= 0) & (best != own) & (chance > 0.5))
    names = record.clusters["cluster"].astype(str).tolist()
    mates = [set(text.split(LIST_SEPARATOR)) for text in record.clusters.get("same_as", ())]
    rows = rows[[not mates or names[best[row]] not in mates[own[row]] for row in rows]]
    places = np.full(len(own), -1)
    places[rows] = best[rows]
    return places


def has_moved(record: Record) -> Mask:
    """Since the earlier run that `--match` named."""
    if "earlier_cluster" not in record.nodes:
        return np.zeros(len(record.nodes), bool)
    now = pd.Series(np.where(record.unplaced, -1, record.nodes["cluster"]), record.nodes.index)
    return np.asarray((record.nodes["earlier_cluster"] != now).fillna(False), dtype=bool)
