"""One method's work, shared among the ranks.

The first rank has the edges, and deals each of the others its share. Each reads its own rows of
features that lie in a file, and writes its own rows of the embeddings.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
import torch

from nodesure.arrays import Floats, Integers
from nodesure.clusters.edges import Edges
from nodesure.config import Settings
from nodesure.errors import TrainingError
from nodesure.graph import Graph
from nodesure.lazy_rows import FileRows
from nodesure.maths.rows import as_array
from nodesure.methods import choice
from nodesure.methods.choice import Method
from nodesure.methods.duration import expected_seconds
from nodesure.methods.job import FEATURES, Fitted, Job
from nodesure.methods.memory import check_memory, expected_bytes
from nodesure.preprocessing.encoding import EncodedColumns
from nodesure.record import Placement
from nodesure.runtime.device import with_fallback
from nodesure.runtime.ranks import noticing_losses
from nodesure.runtime.run import Run
from nodesure.runtime.shard import Shard
from nodesure.runtime.torch_state import plain_torch

NOT_FINITE = "The result is not finite. Look for extreme feature values or weights."
# What the other ranks hold in place of the input.
_NO_NODES = Graph(np.empty(0, object), sp.csr_array((0, 0), dtype=np.float32))
_NO_ROWS = EncodedColumns(np.empty((0, 0), np.float32), (), np.empty(0, bool), ())


class Task(NamedTuple):
    """What every rank must know."""

    settings: Settings
    method: Fitted | None = None  # to apply; None fits one
    given: Integers | None = None  # all nodes' clusters from elsewhere, -1 where there is none
    known: Integers | None = None  # to apply: each node's row among the fitted nodes, or -1


class Outcome(NamedTuple):
    """`Findings` for all nodes, on the first rank."""

    embeddings: Floats | FileRows
    spread: Floats
    cmds: Floats | None
    placement: Placement | None


@noticing_losses()
def lead(
    task: Task, graph: Graph, columns: EncodedColumns | None, run: Run
) -> tuple[Method | None, Outcome, Run]:
    """The first rank's part, or a lone process's.

    It gives the method if it fitted one, findings for all nodes, and a run that names the device
    that made them.
    """

    def attempt(device: torch.device) -> tuple[Method | None, Outcome, Run]:
        placed = replace(run, device=device)
        check_memory(expected_bytes(graph, columns, task.settings, run.ranks.size), placed)
        if task.settings.method == "auto" and device.type == "cpu" and run.ranks.size == 1:
            width = (
                min(columns.matrix.shape[1], task.settings.recipe.reduced_width) if columns else 0
            )
            if seconds := expected_seconds(graph, width, task.method is None):
                run.progress.expect(seconds)
        run.ranks.from_first((task, columns and _NO_ROWS))
        return *_work(task, graph, columns, placed), placed

    return with_fallback(attempt, run.device, run.may_fall_back, run.progress)


@plain_torch()
@noticing_losses()
def assist(run: Run) -> None:
    """Any other rank's part."""
    task, columns = run.ranks.received()
    run = replace(run, seed=task.settings.seed)
    with_fallback(lambda _: _work(task, _NO_NODES, columns, run), run.device, False, run.progress)


def _work(
    task: Task, graph: Graph, columns: EncodedColumns | None, run: Run
) -> tuple[Method | None, Outcome]:
    with run.timed(FEATURES):
        fitted = task.method and task.method.hierarchy
        edges = Edges.of(graph, task.settings.recipe, fitted.relation_weights if fitted else None)
        is_signed = fitted.is_signed if fitted else run.ranks.from_first(edges.against is not None)
        shard = Shard(edges.positive, run.device, run.ranks)
        known = np.arange(shard.n_nodes, dtype=np.int64) if task.known is None else task.known
        ids = shard.dealt(graph.ids)
        job = Job(
            graph, edges, columns, shard, ids, known, task.settings, run, task.given, is_signed
        )
    if task.method:
        method, findings = None, task.method.transform(job)
    else:
        method, findings = choice.fit_transform(job)
    # A sum is finite only if all its terms are.
    if not shard.total(findings.embeddings.sum()).isfinite():
        raise TrainingError(NOT_FINITE)
    embeddings = shard.stored(findings.embeddings, run.scratch)
    spread = as_array(shard.collected(findings.spread))
    cmds = None if findings.cmds is None else as_array(shard.collected(findings.cmds))
    return method, Outcome(embeddings, spread, cmds, findings.placement)
