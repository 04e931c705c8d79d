"""Classes' true shares, where the labels hold them in other proportions."""

import math
from collections.abc import Mapping
from numbers import Real

import numpy as np

from nodesure.arrays import Floats, Texts
from nodesure.errors import InputError
from nodesure.wording import listed, quoted


def class_code(name: object, classes: Texts) -> int:
    """Like the labels themselves, a name may differ in case or spacing."""
    keys = [" ".join(str(each).casefold().split()) for each in (*classes, name)]
    if keys[-1] not in keys[:-1]:
        raise InputError(f"No label is {quoted(name)}. The classes are {listed(list(classes))}.")
    return keys.index(keys[-1])


def true_shares(stated: Mapping[str, float], classes: Texts, counts: np.ndarray) -> np.ndarray:
    """The classes that are not named share the rest as their labels do."""
    shares = np.zeros(len(classes))
    for name, share in stated.items():
        if not isinstance(share, Real) or not 0 < float(share) < 1:
            raise InputError(
                f"The share of {quoted(name)} must lie between 0 and 1, not {share!r}. "
                "For 2%, give 0.02."
            )
        shares[class_code(name, classes)] = share
    others, rest = counts * (shares == 0), 1 - shares.sum()
    if rest <= 0 if others.any() else not math.isclose(rest, 0, abs_tol=0.01):
        raise InputError(
            f"The shares add up to {shares.sum():g}. Those of all the classes must add up to 1."
        )
    return np.asarray(shares + rest * others / max(others.sum(), 1))


def reweighted(probabilities: Floats, weights: Floats | None) -> Floats:
    """Bayes' rule for classes that are `weights` times as common as among the training labels."""
    if weights is None:
        return probabilities
    scaled = probabilities * weights
    return np.asarray(scaled / scaled.sum(axis=1, keepdims=True))
