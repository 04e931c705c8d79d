"""One method's work, shared among the ranks.

Only the first rank reads the input. It deals each of the others its rows, and collects theirs.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
import torch

from nodesure.arrays import Integers
from nodesure.config import Settings
from nodesure.features.columns import EncodedColumns
from nodesure.graph import Graph
from nodesure.maths.shard import Shard
from nodesure.pipeline import methods
from nodesure.pipeline.assignment import Assignment
from nodesure.pipeline.job import FEATURES, Findings, Job
from nodesure.pipeline.memory import check_memory, expected_bytes
from nodesure.pipeline.methods import Method
from nodesure.pipeline.run import Run
from nodesure.training.device import with_fallback
from nodesure.training.torch_state import plain_torch

# What the other ranks hold in place of the input.
_NO_NODES = Graph(np.empty(0, object), sp.csr_array((0, 0), dtype=np.float32))
_NO_ROWS = EncodedColumns(np.empty((0, 0), np.float32), (), np.empty(0, bool), ())


class Task(NamedTuple):
    """What every rank must know."""

    settings: Settings
    method: Method | None = None  # to apply; None fits one
    given: Integers | None = None  # all nodes' clusters from elsewhere, -1 where there is none
    known: Integers | None = None  # to apply: each node's row among the fitted nodes, or -1


def lead(
    task: Task, graph: Graph, columns: EncodedColumns | None, run: Run
) -> tuple[Method, Findings, Run]:
    """The first rank's part, or a lone process's.

    The findings cover all nodes, and the run names the device that made them.
    """

    def attempt(device: torch.device) -> tuple[Method, Findings, Run]:
        placed = replace(run, device=device)
        check_memory(expected_bytes(graph, columns, task.settings, run.ranks.size), placed)
        run.ranks.from_first((task, columns and _NO_ROWS))
        return *_work(task, graph, columns, placed), placed

    return with_fallback(attempt, run.device, run.may_fall_back, run.progress)


@plain_torch()
def assist(run: Run) -> None:
    """Any other rank's part."""
    task, columns = run.ranks.received()
    run = replace(run, seed=task.settings.seed)
    with_fallback(lambda _: _work(task, _NO_NODES, columns, run), run.device, False, run.progress)


def _work(
    task: Task, graph: Graph, columns: EncodedColumns | None, run: Run
) -> tuple[Method, Findings]:
    with run.timed(FEATURES):
        shard = Shard(graph.adjacency, run.device, run.ranks)
        given = None if task.given is None else torch.from_numpy(task.given).to(run.device)
        known = np.arange(shard.n_nodes, dtype=np.int64) if task.known is None else task.known
        ids = shard.dealt(graph.ids)
        job = Job(graph, columns, shard, ids, known[shard.span], task.settings, run, given)
    if task.method:
        method, findings = task.method, task.method.transform(job)
    else:
        method, findings = methods.fit_transform(job)

    def whole(local: Any) -> Any:
        return shard.collected(local) if isinstance(local, torch.Tensor) else local

    assignment = Assignment(*map(whole, findings.assignment))
    return method, Findings(*map(whole, findings))._replace(assignment=assignment)
