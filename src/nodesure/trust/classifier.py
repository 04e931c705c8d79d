"""Classes from a few labels: two models of the embedding and two of the edges, blended.

Blend and sets are fitted on out-of-fold predictions, so every label serves both to train and to
calibrate.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from torch import Tensor
from torch.nn.functional import one_hot, pad

from nodesure.arrays import Floats, Integers, Texts
from nodesure.errors import InputError
from nodesure.graph import Graph
from nodesure.maths.propagation import CPU, typical_value
from nodesure.maths.rows import by_chunks, picked
from nodesure.maths.softmax import fit_blend, fit_softmax
from nodesure.trust.conformal import least_probability

FOLDS = 5
MOST_TRAINING = 20_000
MOST_LANDMARKS = 768
MOST_CLASSES = 500
KERNEL_PRECISION = 3.0
LINEAR_RIDGE, KERNEL_RIDGE = 1 / 8, 1 / 32
BIAS_INPUT = 0.5
BLEND_PRIOR, BLEND_STRENGTH = (0.7, 0.3, 0.15, 0.0), 4.0


class HeldOut(NamedTuple):
    """What the classifier says of labelled nodes without having seen their labels."""

    rows: Integers
    classes: Integers
    probabilities: Floats


@dataclass(frozen=True, eq=False)
class Classifier:
    classes: Texts
    known_ids: Texts
    known_classes: Integers
    landmarks: Floats  # embeddings of labelled nodes, from every class
    linear: Floats  # weights over the embedding, then a bias
    kernel: Floats  # weights over the likeness to each landmark, then a bias
    blend: Floats
    coverage: float
    least_in_set: float

    @classmethod
    def fit(
        cls,
        graph: Graph,
        embeddings: Floats,
        labels: Texts,
        coverage: float,
        generator: torch.Generator,
    ) -> tuple[Self, HeldOut]:
        known, classes = class_codes(labels)
        rows = _in_turns(known, generator)
        landmarks = torch.from_numpy(embeddings[rows[:MOST_LANDMARKS]])
        if len(rows) > MOST_TRAINING:  # calibration needs the classes in their true proportions
            rows = rows[
                torch.randperm(len(rows), generator=generator)[:MOST_TRAINING].sort().values
            ]
        rows = rows[np.argsort(known[rows], kind="stable")]
        folds, truth = torch.arange(len(rows)) % FOLDS, torch.from_numpy(known[rows])
        subsets = torch.stack([folds != fold for fold in range(FOLDS + 1)]).float()

        points, targets = torch.from_numpy(embeddings[rows]), one_hot(truth, len(classes)).float()
        values, vectors = torch.linalg.eigh(_likeness(landmarks, landmarks))
        whitening = vectors * values.clamp_min(1e-2).rsqrt()
        linear = _fit_affine(points, targets, subsets, LINEAR_RIDGE)
        kernel = _fit_affine(
            _likeness(points, landmarks) @ whitening, targets, subsets, KERNEL_RIDGE
        )
        kernel = torch.cat([whitening @ kernel[:, :-1], kernel[:, -1:]], dim=1)

        labelled, prior = np.flatnonzero(known >= 0), torch.tensor(BLEND_PRIOR)
        shared = (classes, graph.ids[labelled], known[labelled], landmarks.numpy())
        *folded, whole = (
            cls(*shared, first.numpy(), second.numpy(), prior.numpy(), coverage, 0.0)
            for first, second in zip(linear, kernel, strict=True)
        )
        scores = torch.empty(len(rows), len(classes), len(prior))
        for fold, model in enumerate(folded):
            hidden, seen = rows[(folds == fold).numpy()], known.copy()
            seen[hidden] = -1
            scores[folds == fold] = model._expert_scores(graph, embeddings, seen, hidden)
        blend = fit_blend(scores, truth, prior, BLEND_STRENGTH)
        probabilities = (scores @ blend).softmax(dim=1)
        cut = least_probability(picked(probabilities, truth).numpy(), coverage)
        held_out = HeldOut(rows, known[rows], probabilities.numpy())
        return replace(whole, blend=blend.numpy(), least_in_set=cut), held_out

    def known(self, graph: Graph) -> Integers:
        """Each node's given class, or -1."""
        rows, known = graph.rows_of(self.known_ids), np.full(graph.n_nodes, -1)
        known[rows[rows >= 0]] = self.known_classes[rows >= 0]
        return known

    def probabilities(self, graph: Graph, embeddings: Floats) -> Floats:
        scores = self._expert_scores(graph, embeddings, self.known(graph), np.arange(graph.n_nodes))
        return (scores @ torch.tensor(self.blend)).softmax(dim=1).numpy()

    def _expert_scores(
        self, graph: Graph, embeddings: Floats, known: Integers, rows: Integers
    ) -> Tensor:
        """(rows, classes, experts). Only the rows and their neighbours are evaluated."""
        edges = graph.adjacency[rows] / np.float32(typical_value(graph.adjacency))
        is_needed = np.zeros(graph.n_nodes, dtype=bool)
        is_needed[rows] = is_needed[edges.indices] = True
        needed, place = np.flatnonzero(is_needed), np.cumsum(is_needed) - 1
        edges = sp.csr_array(
            (edges.data, place[edges.indices], edges.indptr), (len(rows), len(needed))
        )
        landmarks, linear, kernel = map(torch.tensor, (self.landmarks, self.linear, self.kernel))

        def own_scores(chunk: slice) -> Tensor:
            points = torch.from_numpy(embeddings[needed[chunk]])
            by_kernel = torch.addmm(kernel[-1], _likeness(points, landmarks), kernel[:-1])
            return torch.stack([torch.addmm(linear[-1], points, linear[:-1]), by_kernel], dim=2)

        own = by_chunks(own_scores, len(needed), MOST_LANDMARKS, CPU)
        guessed, given = own.mean(dim=2).softmax(dim=1).numpy(), known[needed]
        # How far each given label lies from the guess: a surprise that its neighbours may share.
        surprises = np.where(
            given[:, None] >= 0, np.eye(len(self.classes), dtype=np.float32)[given] - guessed, 0
        )
        degrees = edges.sum(axis=1)[:, None]
        votes = np.log((edges @ (guessed + surprises) + 0.3 / len(self.classes)) / (degrees + 0.3))
        from_edges = np.stack([votes, edges @ surprises / (degrees + 1)], axis=2, dtype=np.float32)
        return torch.cat([own[place[rows]], torch.from_numpy(from_edges)], dim=2)


def class_codes(labels: Texts) -> tuple[Integers, Texts]:
    """Each node's class as a number (-1 for none), and the classes' names in order."""
    codes, classes = pd.factorize(labels, sort=True)
    if not len(classes):
        raise InputError("No label belongs to a node of this graph. Check the ids in the labels.")
    if len(classes) > MOST_CLASSES:
        raise InputError(
            f"The labels hold {len(classes):,} classes, and the limit is {MOST_CLASSES}. "
            "Check that their column holds classes, not ids or amounts."
        )
    return codes.astype(np.int64), np.asarray(classes, dtype=object)


def _in_turns(known: Integers, generator: torch.Generator) -> Integers:
    """The labelled rows at random, one from each class in turn, so that any head is balanced."""
    rows = np.flatnonzero(known >= 0)
    rows = rows[torch.randperm(len(rows), generator=generator).numpy()]
    turns = pd.Series(known[rows]).groupby(known[rows]).cumcount().to_numpy()
    return np.asarray(rows[np.argsort(turns, kind="stable")])


def _likeness(points: Tensor, landmarks: Tensor) -> Tensor:
    return (points @ landmarks.T).sub_(1).mul_(KERNEL_PRECISION).exp_()


def _fit_affine(inputs: Tensor, targets: Tensor, subsets: Tensor, ridge: float) -> Tensor:
    """Weights with the bias as their last row. Centring keeps the ridge off the class shares."""
    centre = inputs.mean(dim=0)
    weights = fit_softmax(pad(inputs - centre, (0, 1), value=BIAS_INPUT), targets, subsets, ridge)
    weights[:, -1] = BIAS_INPUT * weights[:, -1] - centre @ weights[:, :-1]
    return weights
