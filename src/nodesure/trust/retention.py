"""How well a score of sureness sorts right answers from wrong ones."""

import numpy as np
import numpy.typing as npt


def retention_curve(right: npt.ArrayLike, sureness: npt.ArrayLike) -> npt.NDArray[np.float64]:
    """The accuracy on the k surest nodes, for k = 1..n.

    Tied nodes share their mean accuracy, so the order of the rows does not matter.
    """
    _, ranks, sizes = np.unique(
        -np.asarray(sureness, dtype=np.float64), return_inverse=True, return_counts=True
    )
    accuracies = np.bincount(ranks, weights=np.asarray(right, dtype=np.float64)) / sizes
    hits = np.repeat(accuracies, sizes).cumsum()
    return np.asarray(hits / np.arange(1, len(ranks) + 1), dtype=np.float64)


def retention_area(right: npt.ArrayLike, sureness: npt.ArrayLike) -> float:
    """The area under the retention curve. A useless score gets the overall accuracy."""
    return float(retention_curve(right, sureness).mean())
