"""How much memory a fit needs, known before it starts."""

import psutil
import scipy.sparse as sp
import torch

from nodesure.config import Settings
from nodesure.errors import InputError
from nodesure.features.columns import EncodedColumns
from nodesure.features.spectrum import LEAST_WIDTH, MOST_WIDTH
from nodesure.graph import Graph
from nodesure.pipeline.run import Run

WORTH_SAYING = 2**30
BYTES_PER_EDGE = 80
BYTES_PER_NODE = 400
SIGNAL_COPIES = 8  # arrays of the signal's width that are alive together, the embedding included


def expected_bytes(
    graph: Graph, columns: EncodedColumns | None, settings: Settings, n_ranks: int
) -> int:
    """Beyond the graph itself, for one rank."""
    matrix = columns.matrix if columns else None
    recipe, wanted = settings.recipe, min(2 * (settings.clusters or 0), MOST_WIDTH)
    reduced = 0 if matrix is None else min(matrix.shape[1], recipe.reduced_width)
    signal = min(reduced, max(recipe.signal_width, wanted)) if reduced else max(LEAST_WIDTH, wanted)
    per_node = BYTES_PER_NODE + 4 * (2 * reduced + SIGNAL_COPIES * signal)
    projection = 12 * matrix.shape[1] * reduced if isinstance(matrix, sp.csr_array) else 0
    return (graph.n_nodes * per_node + graph.n_edges * BYTES_PER_EDGE) // n_ranks + projection


def check_memory(needed: int, run: Run) -> None:
    """Say what a large run needs, and refuse one that cannot fit."""
    if needed < WORTH_SAYING:
        return
    if run.device.type == "cuda":
        free, remedy = torch.cuda.mem_get_info(run.device)[0], "Use --device cpu"
    else:
        free, remedy = (
            psutil.virtual_memory().available + psutil.swap_memory().free,
            "Close other programs",
        )
    if needed > free:
        raise InputError(
            f"This graph needs about {needed / 1e9:.1f} GB more memory, and {free / 1e9:.1f} GB is "
            f"free. {remedy}, use fewer feature columns, or share the work among machines."
        )
    run.progress.notice(
        f"This needs about {needed / 1e9:.1f} GB of memory, beyond the graph itself."
    )
