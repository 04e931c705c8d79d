"""The embeddings that VGCL is compared with. gensim and PyTorch Geometric load on first use."""

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
import torch
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd
from torch import Tensor, nn

from nodesure.arrays import Floats, Matrix
from nodesure.errors import InputError
from nodesure.maths.propagation import as_inputs, normalised_adjacency
from nodesure.progress import Progress
from nodesure.reproduce.walks import random_walks
from nodesure.training.layers import GaussianLinear
from nodesure.training.loop import Schedule, train

AUTOENCODER_SCHEDULE = Schedule(steps=200, learning_rate=1e-2)
INFOMAX_SCHEDULE = Schedule(steps=200, learning_rate=1e-3)


def raw_features(_: sp.csr_array, features: Matrix, seed: int, progress: Progress) -> Matrix:
    return features


def smoothed_features(
    adjacency: sp.csr_array, features: Matrix, seed: int, progress: Progress
) -> Floats:
    """Reduced tf-idf after 0, 1, 2 and 3 to 6 hops of smoothing, side by side. Trains nothing."""
    features = sp.csr_array(features)
    are_counts = bool(features.data.min() >= 1)
    tf_idf = TfidfTransformer(sublinear_tf=are_counts).fit_transform(features)
    vectors, values, _ = randomized_svd(tf_idf, 256, n_iter=3, random_state=seed)
    rows = normalize(vectors * values)
    propagation = normalised_adjacency(adjacency)
    depths = [torch.tensor(rows - rows.mean(axis=0), dtype=torch.float32)]
    while len(depths) <= 6:
        depths.append(propagation @ depths[-1])
    blocks = [*depths[:3], torch.stack(depths[3:]).sum(dim=0)]
    return np.hstack([normalize(block.numpy()) for block in blocks])


def skip_gram(
    adjacency: sp.csr_array, _: Matrix, seed: int, progress: Progress, outward_bias: float = 1.0
) -> Floats:
    """DeepWalk or, with a bias, node2vec. An isolated node gets zeros."""
    from gensim.models import Word2Vec

    walks = random_walks(adjacency, 10, 40, np.random.default_rng(seed), outward_bias)
    # More workers would make the result depend on their timing.
    vectors = Word2Vec(
        walks.tolist(), vector_size=128, window=5, min_count=1, sg=1, epochs=1, workers=1, seed=seed
    ).wv
    embeddings = np.zeros((adjacency.shape[0], vectors.vector_size), dtype=np.float32)
    embeddings[vectors.index_to_key] = vectors.vectors
    return embeddings


def deepwalk_and_features(
    adjacency: sp.csr_array, features: Matrix, seed: int, progress: Progress
) -> Matrix:
    blocks = skip_gram(adjacency, features, seed, progress), features
    return sp.hstack([sp.csr_array(normalize(block)) for block in blocks], format="csr")


class _FirstConvolution(nn.Module):
    """A X W on sparse features, with X's rows optionally shuffled."""

    def __init__(self, adjacency: sp.csr_array, features: Matrix, width: int) -> None:
        super().__init__()
        self.propagation = normalised_adjacency(adjacency)
        self.features = as_inputs(features)
        self.layer = GaussianLinear(features.shape[1], width, torch.default_generator)

    def forward(self, order: Tensor | None = None) -> Tensor:
        rows: Tensor = self.layer(self.features)
        return self.propagation @ (rows if order is None else rows.index_select(0, order))


class _AutoencoderEncoder(nn.Module):
    def __init__(self, adjacency: sp.csr_array, features: Matrix, variational: bool) -> None:
        super().__init__()
        self.first = _FirstConvolution(adjacency, features, 32)
        self.outputs = nn.ModuleList(nn.Linear(32, 16, bias=False) for _ in range(1 + variational))

    def forward(self) -> Tensor | list[Tensor]:
        hidden = self.first.propagation @ self.first().relu()
        outputs: list[Tensor] = [output(hidden) for output in self.outputs]
        return outputs if len(outputs) > 1 else outputs[0]


@contextmanager
def _global_seed(seed: int) -> Iterator[None]:
    """PyTorch Geometric draws from the global generators: seed them, and restore them after."""
    state = random.getstate()
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        random.seed(seed)
        try:
            yield
        finally:
            random.setstate(state)


def graph_autoencoder(
    adjacency: sp.csr_array, features: Matrix, seed: int, progress: Progress, variational: bool
) -> Floats:
    from torch_geometric.nn import GAE, VGAE

    edges = torch.tensor(np.stack(adjacency.nonzero()), dtype=torch.int64)
    with _global_seed(seed):
        encoder = _AutoencoderEncoder(adjacency, features, variational)
        model = VGAE(encoder) if variational else GAE(encoder)

        def loss_at(_: int) -> Tensor:
            loss: Tensor = model.recon_loss(model.encode(), edges)
            return loss + model.kl_loss() / adjacency.shape[0] if variational else loss

        train(model, loss_at, AUTOENCODER_SCHEDULE, progress=progress)
    return np.asarray(model.eval().encode().detach())


def deep_graph_infomax(
    adjacency: sp.csr_array, features: Matrix, seed: int, progress: Progress
) -> Floats:
    from torch_geometric.nn import DeepGraphInfomax

    width = 512
    with _global_seed(seed):
        first = _FirstConvolution(adjacency, normalize(features, "l1"), width)
        model = DeepGraphInfomax(
            width,
            nn.Sequential(first, nn.PReLU()),
            summary=lambda embeddings, _: embeddings.mean(dim=0).sigmoid(),
            corruption=lambda _: torch.randperm(adjacency.shape[0]),
        )
        train(model, lambda _: model.loss(*model(None)), INFOMAX_SCHEDULE, progress=progress)
    return np.asarray(model.encoder(None).detach())


class Baseline(NamedTuple):
    embed: Callable[[sp.csr_array, Matrix, int, Progress], Matrix]
    seconds_per_node: float
    library: str | None = None


BASELINES = {
    "raw": Baseline(raw_features, 5e-4),
    "smoothed": Baseline(smoothed_features, 1e-3),
    "node2vec": Baseline(partial(skip_gram, outward_bias=2.0), 2e-3, "gensim"),
    "deepwalk": Baseline(skip_gram, 2e-3, "gensim"),
    "deepwalk-features": Baseline(deepwalk_and_features, 3e-3, "gensim"),
    "gae": Baseline(partial(graph_autoencoder, variational=False), 1e-3, "torch_geometric"),
    "vgae": Baseline(partial(graph_autoencoder, variational=True), 1e-3, "torch_geometric"),
    "dgi": Baseline(deep_graph_infomax, 4e-3, "torch_geometric"),
}


def require_libraries(methods: Sequence[str]) -> None:
    for method in methods:
        library = BASELINES[method].library if method in BASELINES else None
        if library and find_spec(library) is None:
            raise InputError(
                f"The baseline {method} needs {library}. Choose others with --method, or run: "
                f"pip install {library.replace('_', '-')}"
            )
