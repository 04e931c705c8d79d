"""The nodes most likely to be of one class, down to a cut that held-out labels bear out."""

import numpy as np
import pandas as pd

from nodesure.errors import InputError
from nodesure.labels.shares import class_code
from nodesure.maths.ranking import Cuts
from nodesure.record import PROBABILITY_OF, Record
from nodesure.wording import quoted

LEAST_ABOVE = 10  # labels; a precision among fewer is luck


def ranked(
    record: Record, label: object, count: int | None, precision: float | None, recall: float | None
) -> pd.DataFrame:
    if record.probabilities is None:
        raise InputError(
            "This result has no class probabilities. Run classify with labels of two classes or "
            "more; with one class, the nodes of lowest novelty are most like it."
        )
    if count is not None and count < 1:
        raise InputError(f"Ask for at least one node, not {count}.")
    classes = np.array(record.summary["labels"]["classes"], dtype=object)
    name = classes[class_code(label, classes)]
    scores = record.probabilities[PROBABILITY_OF + name].to_numpy()
    figures = _cut(record.held_out, name, precision, recall)
    is_listed = record.nodes["given_label"].isna().to_numpy() & (scores >= figures.get("cut", 0))
    rows = np.flatnonzero(is_listed)[np.argsort(-scores[is_listed], kind="stable")][:count]
    table = record.nodes.iloc[rows].copy()
    table.insert(table.columns.get_loc("cluster"), "probability", scores[rows])
    table.attrs = dict(figures)
    return table


def _cut(
    held_out: pd.DataFrame | None, name: str, precision: float | None, recall: float | None
) -> dict[str, float]:
    """The lowest cut that reaches the precision, or the highest that reaches the recall."""
    wanted = [each for each in (precision, recall) if each is not None]
    if not wanted:
        return {}
    if len(wanted) > 1 or not 0 < wanted[0] <= 1:
        raise InputError("Give either --precision or --recall, above 0 and at most 1.")
    if held_out is None:
        raise InputError("This model kept no held-out predictions. Run classify again.")
    is_member = (held_out["given_label"] == name).to_numpy()
    scores, weights = held_out[[PROBABILITY_OF + name, "weight"]].to_numpy(float).T
    cuts = Cuts.of(is_member, scores, weights)
    n_above = len(held_out) - np.sort(scores).searchsorted(cuts.scores)
    precisions = cuts.precision * (n_above >= min(LEAST_ABOVE, is_member.sum()))
    if precision is None:
        at = int(np.argmax(cuts.recall >= wanted[0] - 1e-9))
    elif (is_reached := precisions >= precision - 1e-9).any():
        at = int(np.argmax(cuts.recall * is_reached))
    else:
        raise InputError(
            f"No cut reaches a precision of {precision:g} for {quoted(name)} on held-out labels: "
            f"the best is {precisions.max():.2g}. Ask for less, or add labels."
        )
    found = {"cut": cuts.scores[at], "precision": cuts.precision[at], "recall": cuts.recall[at]}
    return {key: float(value) for key, value in found.items()} | {"labels": int(n_above[at])}
