"""What every method is given and gives back."""

from typing import Any, NamedTuple

from torch import Tensor

from nodesure.arrays import Integers, Texts
from nodesure.config import Settings
from nodesure.features.columns import EncodedColumns
from nodesure.graph import Graph
from nodesure.maths.shard import Shard
from nodesure.pipeline.assignment import Assignment
from nodesure.pipeline.run import Run

FEATURES = "Features"


class Job(NamedTuple):
    """`graph` and `columns` have all nodes on the first rank, and none on the others."""

    graph: Graph
    columns: EncodedColumns | None
    shard: Shard
    ids: Texts  # of this rank's nodes
    known: Integers  # for each of them, its row among the nodes of the fit, or -1
    settings: Settings
    run: Run
    given: Tensor | None = None  # all nodes' clusters from elsewhere, -1 where there is none


class Findings(NamedTuple):
    """A rank's rows."""

    embeddings: Tensor
    spread: Tensor
    cmds: Tensor | None
    assignment: Assignment
    blank: Tensor  # nothing is known of the node that could place it
    has_structure: bool
    evidence: dict[str, Any]  # behind whatever adapted to this graph


class Outcome(NamedTuple):
    """All nodes' findings, and the input that they are about."""

    graph: Graph
    columns: EncodedColumns | None
    described: dict[str, str]  # how each of the graph's columns was read
    findings: Findings
