"""How much memory a fit needs, known before it starts."""

import psutil
import torch

from nodesure.config import Settings
from nodesure.errors import InputError
from nodesure.graph import Graph
from nodesure.preprocessing.encoding import EncodedColumns
from nodesure.presets import VGCLSettings
from nodesure.runtime.run import Run

WORTH_SAYING = 2**30
BYTES_OF_SAMPLES = 250 * 10**6  # the ties, the draws and whatever else has a bounded size
BYTES_PER_PAIR_OF_CLUSTERS = 60
# Per node and per edge: what the first rank holds for all of them.
DEFAULT_BYTES, PUBLISHED_BYTES = (150, 20), (400, 50)
# Arrays with a row per node that are alive together.
FEATURE_COPIES = 2  # of the reduced features' width, the embedding included
SIGNAL_COPIES = 4
CONTRASTIVE_COPIES = 12  # of the model's width
AUTOENCODER_COPIES = 13  # of its first layer's: two layers, gradients, Adam's state, a batch


def expected_bytes(
    graph: Graph, columns: EncodedColumns | None, settings: Settings, n_ranks: int
) -> int:
    """Beyond the graph itself, for the first rank, which needs the most."""
    recipe, count, published = settings.recipe, settings.clusters or 0, settings.published()
    n_columns = columns.matrix.shape[1] if columns else 0
    reduced = min(n_columns, recipe.reduced_width)
    signal = min(reduced, recipe.latent_width)
    signal += 2 * recipe.structure_width * (reduced < recipe.enough_columns)
    if isinstance(published, VGCLSettings):
        floats = CONTRASTIVE_COPIES * published.width
    elif published:
        floats = AUTOENCODER_COPIES * published.first_hidden
    else:
        floats = (FEATURE_COPIES * reduced + SIGNAL_COPIES * signal) // n_ranks
    per_node, per_edge = PUBLISHED_BYTES if published else DEFAULT_BYTES
    fixed = BYTES_OF_SAMPLES + 12 * n_columns * reduced + BYTES_PER_PAIR_OF_CLUSTERS * count**2
    return graph.n_nodes * (per_node + 4 * floats) + graph.n_edges * per_edge + fixed


def check_memory(needed: int, run: Run) -> None:
    """Say what a large run needs, and refuse one that cannot fit."""
    if needed < WORTH_SAYING:
        return
    on_card = run.device.type == "cuda"
    if on_card:
        index = torch.cuda.current_device() if run.device.index is None else run.device.index
        free, remedy = torch.cuda.mem_get_info(index)[0], "Use --device cpu"
    else:
        free, remedy = (
            psutil.virtual_memory().available + psutil.swap_memory().free,
            "Close other programs",
        )
    if needed > free:
        lack = f"needs about {needed / 1e9:.1f} GB more memory, and {free / 1e9:.1f} GB is free"
        if on_card and run.may_fall_back:
            raise torch.cuda.OutOfMemoryError(f"the graph {lack}")
        raise InputError(
            f"This graph {lack}. {remedy}, use fewer feature columns, or share the work among "
            "machines."
        )
    run.progress.notice(
        f"This needs about {needed / 1e9:.1f} GB of memory, beyond the graph itself."
    )
