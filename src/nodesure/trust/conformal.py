"""Sets of classes that hold the true one at a stated rate."""

import math

import numpy as np

from nodesure.arrays import Floats, Mask, Texts
from nodesure.record import LABEL_SEPARATOR


def labels_needed(coverage: float) -> int:
    """With fewer, only the set of all classes can be promised to cover."""
    return math.ceil(round(coverage / (1 - coverage), 6))


def least_probability(held_out: Floats, coverage: float) -> float:
    """The cut for a class to be in a set, from held-out nodes' probabilities of their classes."""
    n_missed = math.floor(round((len(held_out) + 1) * (1 - coverage), 6))
    return float(np.sort(held_out)[n_missed - 1]) if n_missed else 0.0


def set_names(members: Mask, classes: Texts) -> Texts:
    """Each row of (n, classes) booleans as text. There are few distinct sets, each joined once."""
    packed = np.ascontiguousarray(np.packbits(members, axis=1))
    keys = packed.view(f"V{packed.shape[1]}")[:, 0]
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    names = [LABEL_SEPARATOR.join(classes[members[row]]) for row in first]
    return np.array(names, dtype=object)[inverse]
