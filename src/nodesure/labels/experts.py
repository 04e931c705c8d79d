"""Experts that score each class: by the embedding, by the edges and by the profile."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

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

KERNEL_PRECISION, PROFILE_PRECISION = 3.0, 1.0
LINEAR_RIDGE, KERNEL_RIDGE, PROFILE_RIDGE = 1 / 8, 1 / 32, 1 / 4
BLEND_PRIOR = (0.7, 0.3, 0.15, 0.0, 0.4, 0.0)
MOST_LANDMARKS, MOST_PROFILE_LANDMARKS = 768, 256
KERNEL_WIDTH, PROFILE_WIDTH = 384, 128  # leading directions; the others barely vary
SCORES_AT_ONCE = 2**28


class Points(NamedTuple):
    """A row for each of some nodes. Format 1 knows no profiles."""

    embeddings: Floats
    profiles: Floats | None


@dataclass(frozen=True, eq=False)
class Experts:
    linear: Floats  # weights over the embedding, then a bias
    kernel: Floats  # weights over the likeness to each landmark, then a bias
    blend: Floats  # a weight for each expert
    profile: Floats | None = None  # like `kernel`; it gives each class's gain over its share
    log_shares: Floats | None = None  # lets the blend count the classes' shares once only

    def probabilities(self, scores: Sequence[Tensor]) -> Floats:
        """(rows, classes): softmax(sum_e blend_e scores_e), from each expert's (classes, rows)."""
        blended = torch.zeros_like(scores[0])
        for weight, score in zip(self.blend.tolist(), scores, strict=True):
            blended.add_(score, alpha=weight)
        return blended.softmax(dim=0).T.numpy()


def fit_experts(
    labelled: Points, targets: Tensor, landmarks: Points, subsets: Mask
) -> list[Experts]:
    """A model for each row of `subsets` (models, labels), with the prior blend."""
    used = torch.from_numpy(subsets.astype(np.float32))
    points, profiles, anchors, marks = map(torch.from_numpy, (*labelled, *landmarks))

    def fit_kernel(likeness: Tensor, among_landmarks: Tensor, ridge: float, width: int) -> Tensor:
        values, vectors = eigen(among_landmarks)
        whitening = vectors * values.clamp_min(1e-2).rsqrt()
        whitening = whitening[:, :width]
        weights = fit_affine(likeness @ whitening, targets, used, ridge)
        return torch.cat([whitening @ weights[:, :-1], weights[:, -1:]], dim=1)

    linear = fit_affine(points, targets, used, LINEAR_RIDGE)
    kernel = fit_kernel(
        _likeness(points, anchors), _likeness(anchors, anchors), KERNEL_RIDGE, KERNEL_WIDTH
    )
    nearness = _nearness(profiles, marks)
    profile = fit_kernel(nearness, _nearness(marks, marks), PROFILE_RIDGE, PROFILE_WIDTH)
    usual = used @ nearness / used.sum(dim=1, keepdim=True).clamp_min(1)
    profile[:, -1] = -(usual[:, None] @ profile[:, :-1])[:, 0]
    parts = (
        linear,
        kernel,
        torch.tensor([BLEND_PRIOR] * len(used)),
        profile,
        (used @ targets).log1p(),
    )
    return [Experts(*(each.numpy() for each in model)) for model in zip(*parts, strict=True)]


def expert_scores(
    models: Sequence[Experts],
    known: Iterable[Integers],
    landmarks: Points,
    graph: Graph,
    points: Points,
    rows: Integers,
) -> Iterator[list[Tensor]]:
    """For each model, its experts' (classes, rows): softmax is fastest that way round.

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

    own = _own_scores(models, landmarks, points, needed)
    for model, (linear, kernel, *profile), seen in zip(models, own, known, strict=True):
        given = seen[needed]
        believed, labelled = (linear + kernel).div_(2).softmax(dim=0), np.flatnonzero(given >= 0)
        # How far each given label lies from the guess: a surprise that its neighbours may share.
        surprises = torch.eye(len(linear))[:, given[labelled]] - believed[:, labelled]
        believed[:, labelled] += surprises
        votes = summed(believed, edges).add_(0.3 / len(linear)).div_(degrees + 0.3).log_()
        shared = summed(surprises, edges[:, labelled]).div_(degrees + 1)
        scores = [linear[:, places], kernel[:, places], votes, shared]
        if profile:
            scores += [
                profile[0][:, places],
                torch.tensor(model.log_shares)[:, None].expand_as(votes),
            ]
        yield scores


def _own_scores(
    models: Sequence[Experts], landmarks: Points, points: Points, rows: Integers
) -> Iterator[Tensor]:
    """For each model, (experts, classes, rows). Several share the costly likeness to landmarks."""
    anchors = torch.tensor(landmarks.embeddings)
    names = ("linear", "kernel", "profile")[: 2 if points.profiles is None else 3]
    at_once = max(1, SCORES_AT_ONCE // (len(names) * models[0].linear.shape[1] * len(rows)))
    for start in range(0, len(models), at_once):
        batch = models[start : start + at_once]
        stacked = [
            torch.from_numpy(np.hstack([getattr(each, name) for each in batch])) for name in names
        ]
        own = anchors.new_empty(len(batch), len(names), batch[0].linear.shape[1], len(rows))
        for chunk in chunks(len(rows), max(anchors.shape), CPU):
            embeddings = torch.from_numpy(points.embeddings[rows[chunk]])
            inputs = [embeddings, _likeness(embeddings, anchors)]
            if points.profiles is not None:
                profiles = torch.from_numpy(points.profiles[rows[chunk]])
                inputs.append(_nearness(profiles, torch.tensor(landmarks.profiles)))
            for expert, (values, weights) in enumerate(zip(inputs, stacked, strict=True)):
                scores = torch.addmm(weights[-1], values, weights[:-1])
                own[:, expert, :, chunk] = scores.T.unflatten(0, (len(batch), -1))
        yield from own


def _likeness(points: Tensor, landmarks: Tensor) -> Tensor:
    return (points @ landmarks.T).sub_(1).mul_(KERNEL_PRECISION).exp_()


def _nearness(profiles: Tensor, landmarks: Tensor) -> Tensor:
    """exp(-distance), in units of the landmarks' spread. Its models can turn sharply."""
    spread = float(landmarks.var(dim=0, correction=0).sum().sqrt()) + 1e-3
    return torch.cdist(profiles, landmarks).mul_(-PROFILE_PRECISION / spread).exp_()
