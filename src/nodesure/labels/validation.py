"""How well the label confidence works on the user's own graph, from held-out labels."""

from typing import TYPE_CHECKING, Any

import numpy as np
import numpy.typing as npt

from nodesure.arrays import Texts
from nodesure.labels.conformal import labels_needed

if TYPE_CHECKING:  # the report reads this module, and does without PyTorch
    from nodesure.labels.classifier import Classifier, HeldOut

KEPT_SHARES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
RELIABILITY_BINS = 10
MOST_SUSPECTS = 100
# A given label looks wrong when another class is this likely, and this many times likelier.
# Against a rarer class, the odds must also grow that much over those that the base rates give.
SUSPECT_CONFIDENCE, SUSPECT_ODDS = 0.7, 8.0


def validate(classifier: "Classifier", held_out: "HeldOut", ids: Texts) -> dict[str, Any]:
    rows, truth, probabilities, in_set = held_out
    classes, guesses, confidence = classifier.classes, probabilities.argmax(1), probabilities.max(1)
    right, of_given = guesses == truth, probabilities[np.arange(len(rows)), truth]
    surest = np.argsort(-confidence, kind="stable")
    kept = [surest[: max(1, round(share * len(rows)))] for share in KEPT_SHARES]
    bins = np.array_split(surest[::-1], max(1, min(RELIABILITY_BINS, len(rows) // 10)))
    sizes = np.bincount(truth, minlength=len(classes))
    least_odds = SUSPECT_ODDS * np.maximum(sizes[guesses] / sizes[truth], 1)
    # A class's only label was held out from a model that did not know the class.
    looks_wrong = (confidence > np.maximum(SUSPECT_CONFIDENCE, least_odds * of_given)) & (
        sizes[truth] > 1
    )
    suspects = np.flatnonzero(looks_wrong)[np.argsort(of_given[looks_wrong], kind="stable")]

    def of_class(code: int) -> dict[str, Any]:
        mine = [each[truth[each] == code] for each in kept]
        return {
            "labelled": int((classifier.known_classes == code).sum()),
            "coverage": _mean(in_set[truth == code, code]),
            "kept": [round(len(each) / max(len(mine[-1]), 1), 4) for each in mine],
            "accuracy": [_mean(right[each]) for each in mine],
        }

    per_class = {name: of_class(code) for code, name in enumerate(classes)}
    return {
        "labelled": len(classifier.known_ids),
        "classes": classes.tolist(),
        "accuracy": _mean(right),
        "balanced_accuracy": balanced_accuracy(per_class),
        "coverage_asked": classifier.coverage,
        "labels_needed": labels_needed(classifier.coverage),
        "mean_set_size": _mean(in_set.sum(axis=1)),
        "retention": {
            "kept": list(KEPT_SHARES),
            "least_confidence": [round(float(confidence[each[-1]]), 4) for each in kept],
            "accuracy": [_mean(right[each]) for each in kept],
        },
        "per_class": per_class,
        "reliability": {
            "confidence": [_mean(confidence[each]) for each in bins],
            "accuracy": [_mean(right[each]) for each in bins],
        },
        "n_suspect": len(suspects),
        "suspect": [
            {
                "id": ids[rows[at]],
                "given": classes[truth[at]],
                "likelier": classes[guesses[at]],
                "probability": round(float(confidence[at]), 4),
            }
            for at in suspects[:MOST_SUSPECTS]
        ],
    }


def balanced_accuracy(per_class: dict[str, Any]) -> float:
    """The mean of the classes' accuracies. A constant answer gets 1 / classes."""
    accuracies = (each["accuracy"][-1] for each in per_class.values())
    return round(float(np.mean([each for each in accuracies if each is not None])), 4)


def _mean(values: npt.NDArray[Any]) -> float | None:
    return round(float(values.mean()), 4) if len(values) else None
