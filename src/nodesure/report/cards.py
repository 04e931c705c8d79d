"""The clusters as the page shows them: a card each, and the edges between them."""

from collections import defaultdict
from itertools import zip_longest
from typing import Any

import numpy as np
import scipy.sparse as sp

from nodesure.arrays import largest_entries
from nodesure.record import LIST_SEPARATOR, UNSTABLE, Record
from nodesure.report.links import largest_clusters

MOST_CARDS = 200
MOST_IN_GRID = 12
MOST_PAIRS = 10
MOST_LABELS = 3
LISTS = (
    *("typical_nodes", "typical_names", "distinguishing_features"),
    *("given_labels", "types", "batches"),
)


def cluster_cards(record: Record, links: sp.csr_array) -> list[dict[str, Any]]:
    ends, inside, predicted = links.sum(axis=1), links.diagonal(), _predicted_labels(record)
    places = largest_clusters(record, MOST_CARDS)
    cards = record.clusters.iloc[places].to_dict(orient="records")
    for place, card in zip(places, cards, strict=True):
        for name in LISTS:
            card[name] = card[name].split(LIST_SEPARATOR) if card.get(name) else []
        card["typical_nodes"] = dict(zip_longest(card["typical_nodes"], card["typical_names"]))
        card["place"] = place
        card["predicted"] = predicted.get(card["cluster"], [])
        card["inside"] = inside[place] / max(ends[place], 1)
        card["is_unstable"] = card["size"] > 0 and card["stability"] < UNSTABLE
    return list(cards)


def _predicted_labels(record: Record) -> dict[object, list[tuple[str, float]]]:
    """By cluster, the commonest labels and their shares among its nodes that have one."""
    found = defaultdict(list)
    if "label" in record.nodes:
        placed = record.nodes.loc[~record.unplaced, ["cluster", "label"]]
        shares = placed.groupby("cluster")["label"].value_counts(normalize=True)
        for (cluster, label), share in shares.groupby(level=0).head(MOST_LABELS).items():
            found[cluster].append((label, share))
    return found


def link_grid(record: Record, links: sp.csr_array) -> list[tuple[int, list[float]]]:
    """For each of the largest clusters, the share of its edges that reach each of them."""
    places = largest_clusters(record, MOST_IN_GRID)
    shares = links[places][:, places].toarray() / links.sum(axis=1)[places, None].clip(min=1)
    return list(zip(places.tolist(), shares.tolist(), strict=True))


def closest_pairs(links: sp.csr_array) -> list[tuple[int, int, int, float]]:
    """A cluster, that to which most of its outside edges lead, their count and their share."""
    between = sp.csr_array(sp.triu(links, 1) + sp.tril(links, -1))
    best = largest_entries(between, 1).tocoo()
    shares = best.data / links.sum(axis=1)[best.row]
    return [
        (int(best.row[at]), int(best.col[at]), int(best.data[at]), float(shares[at]))
        for at in np.argsort(-shares, kind="stable")[:MOST_PAIRS]
    ]
