"""Four experts that score each class: two models of the embedding, and two of the edges."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from nodesure.arrays import Floats, Integers, Mask
from nodesure.graph import Graph
from nodesure.maths.propagation import CPU, typical_value
from nodesure.maths.rows import chunks
from nodesure.maths.softmax import fit_affine
from nodesure.maths.subspace import eigen

KERNEL_PRECISION = 3.0
LINEAR_RIDGE, KERNEL_RIDGE = 1 / 8, 1 / 32
BLEND_PRIOR = (0.7, 0.3, 0.15, 0.0)
MODELS_AT_ONCE = 11


@dataclass(frozen=True, eq=False)
class Experts:
    linear: Floats  # weights over the embedding, then a bias
    kernel: Floats  # weights over the likeness to each landmark, then a bias
    blend: Floats  # a weight for each expert

    def probabilities(self, scores: Sequence[Tensor]) -> Floats:
        """(rows, classes): softmax(sum_e blend_e scores_e), from each expert's (classes, rows)."""
        blended = torch.zeros_like(scores[0])
        for weight, score in zip(self.blend.tolist(), scores, strict=True):
            blended.add_(score, alpha=weight)
        return blended.softmax(dim=0).T.numpy()


def fit_experts(
    embeddings: Floats, targets: Tensor, landmarks: Floats, subsets: Mask
) -> list[Experts]:
    """A model for each row of `subsets` (models, labels), with the prior blend."""
    points, anchors, used = map(
        torch.from_numpy, (embeddings, landmarks, subsets.astype(np.float32))
    )
    values, vectors = eigen(_likeness(anchors, anchors))
    whitening = vectors * values.clamp_min(1e-2).rsqrt()
    linear = fit_affine(points, targets, used, LINEAR_RIDGE)
    kernel = fit_affine(_likeness(points, anchors) @ whitening, targets, used, KERNEL_RIDGE)
    kernel = torch.cat([whitening @ kernel[:, :-1], kernel[:, -1:]], dim=1)
    return [
        Experts(first.numpy(), second.numpy(), np.array(BLEND_PRIOR, np.float32))
        for first, second in zip(linear, kernel, strict=True)
    ]


def expert_scores(
    models: Sequence[Experts],
    known: Iterable[Integers],
    landmarks: Floats,
    graph: Graph,
    embeddings: Floats,
    rows: Integers,
) -> Iterator[tuple[Tensor, ...]]:
    """For each model, its four experts' (classes, rows): softmax is fastest that way round.

    `known` holds, for each model, every node's class as far as that model may see it, or -1.
    Only the rows and their neighbours are evaluated.
    """
    edges = graph.adjacency[rows] / typical_value(graph.adjacency)
    is_needed = np.zeros(graph.n_nodes, dtype=bool)
    is_needed[rows] = is_needed[edges.indices] = True
    needed, place = np.flatnonzero(is_needed), np.cumsum(is_needed) - 1
    parts = (edges.data, place[edges.indices], edges.indptr)
    edges = sp.csr_array(parts, (len(rows), len(needed)), dtype=np.float32)
    degrees = torch.from_numpy(edges.sum(axis=1))
    places = slice(None) if np.array_equal(rows, needed) else torch.from_numpy(place[rows])

    def summed(values: Tensor, weights: sp.csr_array) -> Tensor:
        return torch.from_numpy(weights @ values.T.contiguous().numpy()).T.contiguous()

    own = _own_scores(models, landmarks, embeddings, needed)
    for (linear, kernel), seen in zip(own, known, strict=True):
        given = seen[needed]
        believed, labelled = (linear + kernel).div_(2).softmax(dim=0), np.flatnonzero(given >= 0)
        # How far each given label lies from the guess: a surprise that its neighbours may share.
        surprises = torch.eye(len(linear))[:, given[labelled]] - believed[:, labelled]
        believed[:, labelled] += surprises
        votes = summed(believed, edges).add_(0.3 / len(linear)).div_(degrees + 0.3).log_()
        shared = summed(surprises, edges[:, labelled]).div_(degrees + 1)
        yield linear[:, places], kernel[:, places], votes, shared


def _own_scores(
    models: Sequence[Experts], landmarks: Floats, embeddings: Floats, rows: Integers
) -> Iterator[Tensor]:
    """For each model, (2, classes, rows). Several share the costly likeness to the landmarks."""
    anchors = torch.tensor(landmarks)
    for start in range(0, len(models), MODELS_AT_ONCE):
        batch = models[start : start + MODELS_AT_ONCE]
        linear = torch.from_numpy(np.hstack([model.linear for model in batch]))
        kernel = torch.from_numpy(np.hstack([model.kernel for model in batch]))
        own = linear.new_empty(len(batch), 2, batch[0].linear.shape[1], len(rows))
        for chunk in chunks(len(rows), max(len(anchors), embeddings.shape[1]), CPU):
            points = torch.from_numpy(embeddings[rows[chunk]])
            by_linear = torch.addmm(linear[-1], points, linear[:-1])
            by_kernel = torch.addmm(kernel[-1], _likeness(points, anchors), kernel[:-1])
            for expert, scores in enumerate((by_linear, by_kernel)):
                own[:, expert, :, chunk] = scores.T.unflatten(0, (len(batch), -1))
        yield from own


def _likeness(points: Tensor, landmarks: Tensor) -> Tensor:
    return (points @ landmarks.T).sub_(1).mul_(KERNEL_PRECISION).exp_()
