"""Sets of classes that hold the true one at a stated rate: cross-conformal prediction.

Label i of a group of n is held out in fold k(i), whose model gives its class the probability s_i.
Class c of the group is in node x's set if

    #{i : s_i <= p_k(i)(c | x)} >= floor((n + 1) (1 - coverage)).

Each fold's rank is a valid p-value, and so is twice
a weighted mean of those, which gives the bound in docs/labels.md.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from nodesure.arrays import Floats, Integers, Mask, Texts
from nodesure.record import LABEL_SEPARATOR

LABELS_FOR_OWN_GROUP = 20


@dataclass(frozen=True, eq=False)
class Group:
    """Classes that are calibrated together."""

    classes: Integers
    scores: tuple[Floats, ...]  # for each fold, rising: the lowest s_i, which alone can decide
    least_rank: int

    @property
    def is_in_every_set(self) -> bool:
        return sum(int((scores == 0).sum()) for scores in self.scores) >= self.least_rank


def labels_needed(coverage: float) -> int:
    """With fewer, only the set of all classes can be promised to cover."""
    return math.ceil(round(coverage / (1 - coverage), 6))


def least_rank(n_labels: int, coverage: float) -> int:
    return math.floor(round((n_labels + 1) * (1 - coverage), 6))


def calibrated(
    probabilities: Floats, truth: Integers, folds: Integers, coverage: float
) -> tuple[Group, ...]:
    """The groups, from held-out (labels, classes) probabilities."""
    scores, groups = _scores(probabilities, truth), []
    for classes in _grouped(np.bincount(truth, minlength=probabilities.shape[1]), coverage):
        mine = np.isin(truth, classes)
        rank = least_rank(int(mine.sum()), coverage)
        lowest = (np.sort(scores[mine & (folds == fold)])[:rank] for fold in np.unique(folds))
        groups.append(Group(classes, tuple(lowest), rank))
    return tuple(groups)


def label_sets(groups: Sequence[Group], by_fold: Iterable[Floats]) -> Mask:
    """(nodes, classes), from each fold model's probabilities in turn."""
    ranks: dict[Group, Integers] = {}
    for fold, probabilities in enumerate(by_fold):
        for group in groups:
            rank = group.scores[fold].searchsorted(probabilities.T[group.classes], side="right")
            ranks[group] = ranks.get(group, 0) + rank
    members = np.zeros(probabilities.shape, dtype=bool)
    for group, rank in ranks.items():
        members.T[group.classes] |= rank >= group.least_rank
    return members


def held_out_sets(
    groups: Sequence[Group],
    probabilities: Floats,
    truth: Integers,
    folds: Integers,
    coverage: float,
) -> Mask:
    """A set for each label that it had no part in: its own fold's model, cut by the other folds."""
    scores = _scores(probabilities, truth)
    members = np.zeros(probabilities.shape, dtype=bool)
    for group in groups:
        mine = np.isin(truth, group.classes)
        for fold in np.unique(folds):
            others, cells = scores[mine & (folds != fold)], np.ix_(folds == fold, group.classes)
            # Interpolated, since rounding a rank among fewer labels would flatter the coverage.
            is_cut = group.least_rank and len(others)
            cut = np.quantile(others, 1 - coverage, method="weibull") if is_cut else 0
            members[cells] |= probabilities[cells] >= cut
    members[scores == 0, truth[scores == 0]] = False
    return members


def set_names(members: Mask, classes: Texts) -> Texts:
    """Each row of (n, classes) booleans as text. There are few distinct sets, each joined once."""
    packed = np.ascontiguousarray(np.packbits(members, axis=1))
    keys = packed.view(f"V{packed.shape[1]}")[:, 0]
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    names = [LABEL_SEPARATOR.join(classes[members[row]]) for row in first]
    return np.array(names, dtype=object)[inverse]


def _scores(probabilities: Floats, truth: Integers) -> Floats:
    """0 for a class's only label: it stands for the nodes of classes that no set can name."""
    is_alone = np.bincount(truth)[truth] == 1
    return np.where(is_alone, 0, probabilities[np.arange(len(truth)), truth])


def _grouped(sizes: Integers, coverage: float) -> list[Integers]:
    """Each class with enough labels alone, and the others together."""
    is_large = sizes >= LABELS_FOR_OWN_GROUP
    groups = list(np.flatnonzero(is_large)[:, None])
    if is_large.all():
        return groups
    # Too few for a group would be in every set. A group of all keeps the promise over all nodes.
    is_enough = sizes[~is_large].sum() >= labels_needed(coverage)
    return [*groups, np.flatnonzero(~is_large) if is_enough else np.arange(len(sizes))]
