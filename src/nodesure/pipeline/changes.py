"""What became of each node and cluster since an earlier run."""

from dataclasses import replace

import numpy as np
import pandas as pd

from nodesure.arrays import Groups, Integers, looked_up
from nodesure.record import Record

MOST_GONE_IDS = 1_000


def with_changes(record: Record, earlier: Record, rows: Groups) -> Record:
    """With `new` and `earlier_cluster` in `nodes`, and the counts under `match` in the summary.

    `rows` are the nodes' rows in the earlier run, or -1.
    """
    old, now = _clusters(earlier), _clusters(record)
    before, is_new = looked_up(old, rows), rows < 0
    is_gone = np.ones(len(old), bool)
    is_gone[rows[~is_new]] = False
    has_changed = ~is_new & (before != now)
    members = {
        "before": old,
        "new": now[is_new],
        "moved_in": now[has_changed],
        "moved_out": before[has_changed],
        "gone": old[is_gone],
        "now": now,
    }
    count = max(old.max(), now.max()) + 1
    tallies = {name: np.bincount(own[own >= 0], minlength=count) for name, own in members.items()}
    growth = pd.DataFrame(tallies).rename_axis("cluster").query("before > 0 or now > 0")
    account = record.summary["match"] | {
        "new_nodes": int(is_new.sum()),
        "moved_nodes": int(has_changed.sum()),
        "gone_nodes": int(is_gone.sum()),
        "gone_ids": earlier.graph.ids[is_gone][:MOST_GONE_IDS].tolist(),
        "growth": growth.reset_index().to_dict(orient="records"),
    }
    earlier_cluster = pd.Series(before, record.nodes.index, "Int64").mask(is_new)
    nodes = record.nodes.assign(new=is_new, earlier_cluster=earlier_cluster)
    return replace(record, nodes=nodes, summary=record.summary | {"match": account})


def _clusters(record: Record) -> Integers:
    """A guess for a node that cannot be placed counts in no cluster's size."""
    return np.where(record.unplaced, -1, record.nodes["cluster"].to_numpy(dtype=np.int64))
