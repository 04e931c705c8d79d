"""What a run found, as plain data."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from nodesure.arrays import Floats, Groups, Mask
from nodesure.graph import Graph

if TYPE_CHECKING:
    from nodesure.links.finder import Finder
    from nodesure.links.learning import LinkModel

SURE, REVIEW, UNKNOWN = "sure", "review", "unknown"
UNSTABLE = 0.5  # below this stability, a cluster is more often lost than kept
LABEL_SEPARATOR, LIST_SEPARATOR = "|", "; "
PROBABILITY_OF = "probability_"  # before a class's name, in a column's


@dataclass(frozen=True, eq=False)
class Placement:
    """Where each node stands in the model's tree. Any level's tables follow from it."""

    pieces: Groups  # -1 for a node that cannot be placed
    chances: sp.csr_array  # a column per piece
    known: Groups  # its row among the nodes of the fit, or -1
    closeness: Floats  # the cosine with the nearest cluster
    sides: Groups  # (nodes, 2): the main clusters that its features and its edges point to, or -1
    is_blank: Mask  # nothing is known of it
    is_given: Mask  # its cluster was made elsewhere
    foreignness: Floats  # above 0 in a community of new nodes


@dataclass(eq=False)
class Kept:
    """What is worked out on first use. It rests on the graph alone, and not on the clusters."""

    missing_links: pd.DataFrame | None = None  # every node's likeliest, as `Result.links` gives
    link_model: "LinkModel | None" = None
    finder: "Finder | None" = None  # in memory only


@dataclass(frozen=True, eq=False, repr=False)
class Record:
    """Arrays have a row per node, in the order of `graph.ids`. docs/output.md has the columns."""

    graph: Graph
    nodes: pd.DataFrame
    clusters: pd.DataFrame
    embeddings: Floats  # FileRows on the way from several ranks to the result folder
    memberships: sp.csr_array  # a column per row of `clusters`: the likeliest few, as probabilities
    spread: Floats
    summary: dict[str, Any]
    levels: pd.DataFrame
    tree: pd.DataFrame
    placement: Placement | None  # format 1 has none
    # With labels of two classes or more: each class's probability, for nodes and for labels.
    probabilities: pd.DataFrame | None = field(default=None, kw_only=True)
    held_out: pd.DataFrame | None = field(default=None, kw_only=True)
    kept: Kept = field(default_factory=Kept, kw_only=True)

    @property
    def unplaced(self) -> Mask:
        """The nodes that count in no cluster, whether theirs is -1 or a guess."""
        return self.placement.pieces < 0 if self.placement else np.zeros(len(self.nodes), bool)
