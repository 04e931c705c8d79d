"""Classes from a few labels: probabilities, conformal sets, and held-out predictions.

A model of all labels gives the probabilities. Models that each leave out a fold give the sets, with
the prior blend, so that nothing is fitted on the scores that calibrate them.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import one_hot

from nodesure.arrays import Floats, Integers, Mask, Matrix, Texts
from nodesure.errors import InputError
from nodesure.graph import Graph
from nodesure.labels.conformal import (
    LABELS_FOR_OWN_GROUP,
    Group,
    calibrated,
    held_out_sets,
    label_sets,
)
from nodesure.labels.experts import (
    BLEND_PRIOR,
    MOST_LANDMARKS,
    MOST_PROFILE_LANDMARKS,
    Experts,
    Points,
    expert_scores,
    fit_experts,
)
from nodesure.labels.profile import Profiler
from nodesure.labels.reach import Reach
from nodesure.labels.shares import reweighted, true_shares
from nodesure.maths.softmax import fit_blend
from nodesure.reading.class_names import spelled_alike

FOLDS = 5
# Among few labels, models without a fifth differ too much for sets to cover at the asked rate.
SET_FOLDS_TIMES_LABELS, MOST_SET_FOLDS = 1000, 10
MOST_TRAINING = 20_000
MOST_NESTED = 2000  # among more labels, the few weights of the blend cannot flatter
MOST_CLASSES = 500
BLEND_STRENGTH = 4.0


@dataclass(frozen=True, eq=False)
class HeldOut:
    """What the classifier says of labelled nodes without having seen their labels."""

    ids: Texts
    classes: Integers
    folds: Integers
    probabilities: Floats  # for classes as common as among these labels
    sets: Mask

    def weighted_by(self, of_classes: Floats | None) -> Floats:
        """A weight for each label."""
        return (
            np.ones(len(self.ids), np.float32) if of_classes is None else of_classes[self.classes]
        )


class Nodes(NamedTuple):
    """What is known of a graph's nodes, apart from labels."""

    graph: Graph
    embeddings: Floats  # of length 1
    columns: Matrix | None = None


@dataclass(frozen=True, eq=False)
class Classifier:
    classes: Texts
    known_ids: Texts
    known_classes: Integers
    landmarks: Floats  # embeddings of labelled nodes, for the kernel
    whole: Experts
    folds: tuple[Experts, ...]
    fold_ids: tuple[Texts, ...]  # the nodes whose labels each fold's model may not see
    groups: tuple[Group, ...]
    coverage: float
    # Format 1 has none of the rest.
    profiler: Profiler | None = None
    profile_landmarks: Floats | None = None
    held_out: HeldOut | None = None
    weights: Floats | None = None  # of each class: its true share, over that among `held_out`
    types: tuple[str, ...] | None = None  # those that have labels
    examples: Floats | None = None  # like `landmarks`, but from every class in turn, for novelty
    reach: Reach | None = None
    abstains: bool = False  # for nodes beyond `reach`, or in a new community

    @classmethod
    def fit(
        cls,
        nodes: Nodes,
        labels: Texts,
        coverage: float,
        generator: torch.Generator,
        shares: Mapping[str, float] | None = None,
    ) -> Self:
        graph, embeddings, columns = nodes
        known, classes = class_codes(labels)
        counts = np.bincount(known[known >= 0])
        wanted = true_shares(shares or {}, classes, counts)
        rows = in_turns(known, generator)[:MOST_TRAINING]  # a rare class keeps all its labels
        profiler, profiles = Profiler.fit_transform(graph, columns, rows)
        points = Points(embeddings, profiles)
        # Drawn without regard to class, or being a landmark would give away a held-out label.
        some = rows[torch.randperm(len(rows), generator=generator).numpy()]
        landmarks = Points(
            embeddings[some[:MOST_LANDMARKS]], profiles[some[:MOST_PROFILE_LANDMARKS]]
        )
        rows = rows[np.argsort(known[rows], kind="stable")]  # so that folds share out each class
        truth, order = known[rows], np.arange(len(rows))

        # The labels that each model leaves out: a fifth, two fifths, a fold of the sets, or none.
        fifths = order % FOLDS == np.arange(FOLDS)[:, None]
        pairs = fifths | np.roll(fifths, -1, axis=0)
        is_nested = len(rows) <= MOST_NESTED
        folds = _set_folds(truth, generator)
        in_fold = folds == np.unique(folds)[:, None]
        hidden, set_models = np.vstack([fifths, pairs] if is_nested else [fifths]), range(FOLDS)
        if not np.array_equal(in_fold, fifths):
            set_models = range(len(hidden), len(hidden) + len(in_fold))
            hidden = np.vstack([hidden, in_fold])

        targets = one_hot(torch.from_numpy(truth), len(classes)).float()
        subsets = np.vstack([~hidden, order >= 0])
        labelled = Points(embeddings[rows], profiles[rows])
        *models, whole = fit_experts(labelled, targets, landmarks, subsets)
        seen = (_without(known, rows[mask]) for mask in hidden)
        scores = [
            torch.stack(each, dim=2).transpose(0, 1)
            for each in expert_scores(models, seen, landmarks, graph, points, rows)
        ]

        for_sets = _out_of_fold([scores[at] for at in set_models], folds)
        unfitted = whole.probabilities(for_sets.transpose(0, 1).unbind(dim=2))
        groups = calibrated(unfitted, truth, folds, coverage)
        sets = held_out_sets(groups, unfitted, truth, folds, coverage)
        blend = _blend(_out_of_fold(scores[:FOLDS], order % FOLDS), truth)
        weights = (wanted * len(rows) / np.bincount(truth)).astype(np.float32)
        return cls(
            classes,
            graph.ids[known >= 0],
            known[known >= 0],
            landmarks.embeddings,
            replace(whole, blend=blend.numpy()),
            tuple(models[at] for at in set_models),
            tuple(graph.ids[rows[mask]] for mask in in_fold),
            groups,
            coverage,
            profiler,
            landmarks.profiles,
            HeldOut(
                graph.ids[rows],
                truth,
                order % FOLDS,
                _held_out(scores, fifths, truth, is_nested),
                sets,
            ),
            weights if shares or len(rows) < counts.sum() else None,
            None if graph.types is None else tuple(sorted(set(map(str, graph.types[known >= 0])))),
        )

    def known(self, graph: Graph) -> Integers:
        """Each node's given class, or -1."""
        rows, known = graph.rows_of(self.known_ids), np.full(graph.n_nodes, -1)
        known[rows[rows >= 0]] = self.known_classes[rows >= 0]
        return known

    def applies_to(self, graph: Graph) -> Mask:
        """The nodes whose type has labels."""
        if self.types is None or graph.types is None:
            return np.ones(graph.n_nodes, bool)
        return np.asarray(pd.Index(graph.types.astype(str)).isin(self.types))

    def predict(self, nodes: Nodes) -> tuple[Floats, Mask]:
        """(nodes, classes) twice: the probabilities, and which classes are in each set."""
        graph, embeddings, columns = nodes
        models, rows = (self.whole, *self.folds), np.arange(graph.n_nodes)
        points = Points(
            embeddings, self.profiler.transform(graph, columns) if self.profiler else None
        )
        landmarks = Points(self.landmarks, self.profile_landmarks)
        scores = expert_scores(models, self._seen(graph), landmarks, graph, points, rows)
        probabilities = map(Experts.probabilities, models, scores)
        return reweighted(next(probabilities), self.weights), label_sets(self.groups, probabilities)

    def _seen(self, graph: Graph) -> Iterator[Integers]:
        """The given classes as the whole model sees them, and then as each fold's does."""
        known, rows = self.known(graph), graph.rows_of(np.concatenate(self.fold_ids))
        yield known
        for hidden in np.split(rows, np.cumsum([len(ids) for ids in self.fold_ids])[:-1]):
            yield _without(known, hidden[hidden >= 0])


def class_codes(labels: Texts) -> tuple[Integers, Texts]:
    """Each node's class as a number (-1 for none), and the classes' names in order."""
    # Labels that were joined from several tables, or came with a graph, may still differ in case.
    codes, classes = pd.factorize(spelled_alike(labels), sort=True)
    if not len(classes):
        raise InputError("No label belongs to a node of this graph. Check the ids in the labels.")
    if len(classes) > MOST_CLASSES:
        raise InputError(
            f"The labels hold {len(classes):,} classes, and the limit is {MOST_CLASSES}. "
            "Check that their column holds classes, not ids or amounts."
        )
    return codes.astype(np.int64), np.asarray(classes, dtype=object)


def in_turns(known: Integers, generator: torch.Generator) -> Integers:
    """The labelled rows at random, one from each class in turn, so that any head is balanced."""
    rows = np.flatnonzero(known >= 0)
    rows = rows[torch.randperm(len(rows), generator=generator).numpy()]
    turns = pd.Series(known[rows]).groupby(known[rows]).cumcount().to_numpy()
    return np.asarray(rows[np.argsort(turns, kind="stable")])


def _set_folds(truth: Integers, generator: torch.Generator) -> Integers:
    """Each label's fold. Classes that are calibrated together must be dealt at random."""
    n_folds = np.clip(SET_FOLDS_TIMES_LABELS // len(truth), FOLDS, MOST_SET_FOLDS)
    folds: Integers = np.arange(len(truth)) % n_folds
    if np.bincount(truth).min() >= LABELS_FOR_OWN_GROUP:
        return folds
    return folds.take(torch.randperm(len(folds), generator=generator).numpy())


def _without(known: Integers, rows: Integers) -> Integers:
    seen = known.copy()
    seen[rows] = -1
    return seen


def _out_of_fold(scores: list[Tensor], folds: Integers) -> Tensor:
    """Each label's row, from the model that left its fold out."""
    return torch.stack(scores)[torch.from_numpy(folds), torch.arange(len(folds))]


def _blend(scores: Tensor, truth: Integers) -> Tensor:
    return fit_blend(scores, torch.from_numpy(truth), torch.tensor(BLEND_PRIOR), BLEND_STRENGTH)


def _held_out(scores: list[Tensor], fifths: Mask, truth: Integers, is_nested: bool) -> Floats:
    """Probabilities for each fifth, with a blend that is fitted on the scores of other fifths.

    If `is_nested`, not even the models behind those have seen its labels:
    model FOLDS + k leaves out fifths k and k + 1. So two such models score the fifths on either
    side of k without knowing k, and those scores fit its blend.
    """
    probabilities = np.empty(scores[0].shape[:2], np.float32)
    for at, held in enumerate(fifths):
        before, after = fifths[at - 1], fifths[(at + 1) % FOLDS]
        first, second = (
            (FOLDS + (at - 1) % FOLDS, FOLDS + at)
            if is_nested
            else ((at - 1) % FOLDS, (at + 1) % FOLDS)
        )
        tuning = torch.cat([scores[first][before], scores[second][after]])
        blend = _blend(tuning, np.concatenate([truth[before], truth[after]]))
        probabilities[held] = (scores[at][held] @ blend).softmax(dim=1).numpy()
    return probabilities
