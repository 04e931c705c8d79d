"""How well the label confidence works on the user's own graph, from held-out labels."""

from typing import TYPE_CHECKING, Any

import numpy as np
import numpy.typing as npt

from nodesure.arrays import Mask
from nodesure.labels.conformal import labels_needed
from nodesure.labels.shares import reweighted
from nodesure.maths.ranking import Cuts

if TYPE_CHECKING:  # the report reads this module, and does without PyTorch
    from nodesure.labels.classifier import Classifier

KEPT_SHARES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
RELIABILITY_BINS, MOST_CUTS = 10, 20
MOST_SUSPECTS = 100
# A given label looks wrong when another class is this likely, and this many times likelier.
# Against a rarer class, the odds must also grow that much over those that the base rates give.
SUSPECT_CONFIDENCE, SUSPECT_ODDS = 0.7, 8.0


def validate(classifier: "Classifier") -> dict[str, Any]:
    """Each label counts by its class's weight, so the figures are those of the true shares."""
    held_out, classes = classifier.held_out, classifier.classes
    assert held_out is not None
    truth, weights = held_out.classes, held_out.weighted_by(classifier.weights).astype(float)
    probabilities = reweighted(held_out.probabilities, classifier.weights)
    right, confidence = probabilities.argmax(1) == truth, probabilities.max(1)
    surest = np.argsort(-confidence, kind="stable")
    reached = (weights[surest].cumsum() - weights[surest] / 2) / weights.sum()
    kept = [surest[: max(1, reached.searchsorted(share))] for share in KEPT_SHARES]
    bins = np.array_split(surest[::-1], max(1, min(RELIABILITY_BINS, len(truth) // 10)))

    def mean(values: npt.NDArray[Any], among: npt.NDArray[Any] = surest) -> float | None:
        chosen = values[among]
        return round(float(np.average(chosen, weights=weights[among])), 4) if len(chosen) else None

    def of_class(code: int) -> dict[str, Any]:
        mine = [each[truth[each] == code] for each in kept]
        return {
            "labelled": int((classifier.known_classes == code).sum()),
            "share": mean(truth == code),
            "coverage": mean(held_out.sets[:, code], truth == code),
            "kept": [round(len(each) / max(len(mine[-1]), 1), 4) for each in mine],
            "accuracy": [mean(right, each) for each in mine],
            **_ranking(truth == code, probabilities[:, code], weights),
        }

    per_class = {name: of_class(code) for code, name in enumerate(classes)}
    suspects = _suspects(classifier)
    return {
        "labelled": len(classifier.known_ids),
        "classes": classes.tolist(),
        "accuracy": mean(right),
        "balanced_accuracy": balanced_accuracy(per_class),
        "coverage_asked": classifier.coverage,
        "labels_needed": labels_needed(classifier.coverage),
        "mean_set_size": mean(held_out.sets.sum(axis=1)),
        "retention": {
            "kept": list(KEPT_SHARES),
            "least_confidence": [round(float(confidence[each[-1]]), 4) for each in kept],
            "accuracy": [mean(right, each) for each in kept],
        },
        "per_class": per_class,
        "reliability": {
            "confidence": [mean(confidence, each) for each in bins],
            "accuracy": [mean(right, each) for each in bins],
        },
        "n_suspect": len(suspects),
        "suspect": suspects[:MOST_SUSPECTS],
    }


def _ranking(is_member: Mask, scores: np.ndarray, weights: np.ndarray) -> dict[str, Any]:
    """A class's only label was held out from a model that did not know the class."""
    if is_member.sum() < 2:
        return {"average_precision": None, "auroc": None, "cuts": None}
    cuts = Cuts.of(is_member, scores, weights)
    shown = np.unique(cuts.recall.searchsorted(np.arange(1, MOST_CUTS + 1) / MOST_CUTS - 1e-9))
    return {
        "average_precision": round(cuts.average_precision, 4),
        "auroc": round(cuts.roc_area, 4),
        "cuts": {
            "probability": cuts.scores[shown].tolist(),
            "precision": cuts.precision[shown].round(4).tolist(),
            "recall": cuts.recall[shown].round(4).tolist(),
        },
    }


def _suspects(classifier: "Classifier") -> list[dict[str, Any]]:
    """The given labels that look wrong, the worst first."""
    held_out, classes = classifier.held_out, classifier.classes
    assert held_out is not None
    truth, probabilities = held_out.classes, held_out.probabilities
    guesses, confidence = probabilities.argmax(1), probabilities.max(1)
    of_given, sizes = probabilities[np.arange(len(truth)), truth], np.bincount(truth)
    least_odds = SUSPECT_ODDS * np.maximum(sizes[guesses] / sizes[truth], 1)
    looks_wrong = confidence > np.maximum(SUSPECT_CONFIDENCE, least_odds * of_given)
    looks_wrong &= sizes[truth] > 1
    return [
        {
            "id": held_out.ids[at],
            "given": classes[truth[at]],
            "likelier": classes[guesses[at]],
            "probability": round(float(confidence[at]), 4),
        }
        for at in np.flatnonzero(looks_wrong)[np.argsort(of_given[looks_wrong], kind="stable")]
    ]


def balanced_accuracy(per_class: dict[str, Any]) -> float:
    """The mean of the classes' accuracies. A constant answer gets 1 / classes."""
    accuracies = (each["accuracy"][-1] for each in per_class.values())
    return round(float(np.mean([each for each in accuracies if each is not None])), 4)
