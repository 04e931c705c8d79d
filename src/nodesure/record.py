"""What a run found, as plain data."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
import scipy.sparse as sp

from nodesure.arrays import Floats
from nodesure.graph import Graph

SURE, REVIEW, UNKNOWN = "sure", "review", "unknown"
LABEL_SEPARATOR = "|"


@dataclass(frozen=True, eq=False, repr=False)
class Record:
    """Arrays have a row per node, in the order of `graph.ids`. docs/output.md has the columns."""

    graph: Graph
    nodes: pd.DataFrame
    clusters: pd.DataFrame
    embeddings: Floats
    memberships: sp.csr_array  # a column per row of `clusters`: the likeliest few, as probabilities
    spread: Floats
    summary: dict[str, Any]
