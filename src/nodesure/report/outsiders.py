"""The nodes that a page names besides those that it shows, as far as there is room."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from nodesure.arrays import Integers, largest_entries, with_values
from nodesure.record import Record
from nodesure.report.edges import edges_by_kind

# For each shown node, on average:
ENTRIES = 50  # neighbours that are listed
BYTES = 170  # for the ids and names of neighbours outside the sample
OVERHEAD = 12  # bytes for such a node, beside its text
MOST_LINKS = 5


class Outsiders(NamedTuple):
    named: Integers  # the shown rows, and then the others
    neighbours: dict[str, sp.csr_array]  # by kind of edge: those that are listed, in their order
    degrees: dict[str, Integers]
    links: pd.DataFrame | None  # missing ones: `source` among the shown, and `target` as a row


def outsiders_of(record: Record, rows: Integers, most: int) -> Outsiders:
    """A page for `most` nodes has room in proportion."""
    nodes, kinds = record.nodes, edges_by_kind(record.graph, rows)
    texts = nodes.iloc[rows].filter(["id", "name"]).fillna("").to_numpy().ravel()
    room = int(most * BYTES / (len("".join(texts).encode()) / len(rows) + OVERHEAD))
    entries = most * ENTRIES if len(nodes) - len(rows) <= room else room
    is_new = nodes["new"].to_numpy() if "new" in nodes else np.zeros(len(nodes), bool)
    neighbours = {}
    for title, edges in kinds.items():
        # New nodes first, and then the heaviest edges.
        ranks = edges.data + is_new[edges.indices] * float(edges.data.max(initial=0))
        neighbours[title] = thinned(with_values(edges, ranks), entries // len(kinds))
    others = [edges.indices for edges in neighbours.values()]
    links = _missing_links(record, rows, int(np.clip(entries // (2 * len(rows)), 1, MOST_LINKS)))
    if links is not None:
        others.append(links["target"].to_numpy())
    if "given_label" in nodes:  # `classify` replaces them, so a download must hold them too
        others.append(np.flatnonzero(nodes["given_label"].notna())[: room // 2])
    named = np.concatenate([rows, np.setdiff1d(np.concatenate(others), rows)])
    degrees = {title: np.diff(edges.indptr) for title, edges in kinds.items()}
    return Outsiders(named, neighbours, degrees, links)


def thinned(matrix: sp.csr_array, entries: int) -> sp.csr_array:
    """The longest rows lose their smallest entries, until about this many are left in all."""
    longer = matrix.shape[0] - np.bincount(np.diff(matrix.indptr)).cumsum()
    return largest_entries(matrix, max(1, int((longer.cumsum() <= entries).sum())))


def _missing_links(record: Record, rows: Integers, count: int) -> pd.DataFrame | None:
    if (links := record.kept.missing_links) is None:
        return None
    sources = pd.Index(record.graph.ids[rows]).get_indexer(pd.Index(links["source"]))
    links = links.assign(source=sources)[sources >= 0].groupby("source").head(count)
    links = links.assign(target=record.graph.rows_of(links["target"]))
    return links.sort_values("source", kind="stable")
