"""The evidence in a run's summary as curves, for the page and for Matplotlib."""

from collections.abc import Sequence
from typing import Any, NamedTuple

Line = list[tuple[float, float]]


class Curve(NamedTuple):
    title: str
    caption: str
    x_label: str
    y_label: str
    points: Line
    guide: Line  # dashed, to compare with; it may be empty
    x_ticks: Sequence[float]
    y_ticks: Sequence[float]
    is_percent: bool = True


def curves(summary: dict[str, Any]) -> dict[str, Curve]:
    """By name, those that the run has evidence for."""
    found, labels = {}, summary.get("labels", {})
    counting = summary["evidence"]["number_of_clusters"]
    if counting.get("last_merges"):
        found["merges"] = _merges(counting)
    if summary["evidence"].get("eigenvalues"):
        found["eigenvalues"] = _eigenvalues(summary["evidence"])
    if "retention" in labels:
        found |= {"retention": _retention(labels), "reliability": _reliability(labels)}
    return found


def _tenths(least: float) -> list[float]:
    """Ticks from below `least` to 1."""
    start = min(int(least * 10 // 2) * 2, 8)
    return [tenth / 10 for tenth in range(start, 11, 1 if start >= 6 else 2)]


def _by_count(texts: tuple[str, str, str, str], points: Line, bar: float | None) -> Curve:
    """Values by a count. Format 1 also has a `bar` that they had to reach."""
    first, last = int(points[0][0]), int(points[-1][0])
    step = max(1, -(-(last - first) // 6))
    x_ticks = range(first, max(last, first + 1) + step, step)
    guide: Line = [] if bar is None else [(first, bar), (x_ticks[-1], bar)]
    y_ticks = _tenths(min(value for _, value in points + guide))
    return Curve(*texts, points, guide, x_ticks, y_ticks, is_percent=False)


def _merges(counting: dict[str, Any]) -> Curve:
    bar = counting.get("least_similarity_to_merge")
    caption = (
        "From right to left, each point joins two branches of the tree. Similarity is how often "
        "their nodes share a cluster in a draw, a quick clustering of a resampled graph: the "
        "lower it is, the clearer their border."
        if bar is None
        else "Small groups were merged, from right to left, until no pair was as alike as the "
        "dashed line. If the last merges lie near it, another number would serve as well."
    )
    points = sorted((step["clusters"], step["similarity"]) for step in counting["last_merges"])
    texts = ("How alike the merged groups were", caption, "Clusters left", "Similarity")
    return _by_count(texts, points, bar)


def _eigenvalues(evidence: dict[str, Any]) -> Curve:
    bar = evidence.get("eigenvalue_by_chance")
    caption = (
        "The largest eigenvalues of the normalised adjacency. A sharp drop after rank k suggests "
        "k clear groups; a gentle slope singles out no number."
    )
    if bar is not None:
        caption += " Those above the dashed line are more than random edges would give."
    texts = ("How strong the graph's divisions are", caption, "Rank", "Eigenvalue")
    return _by_count(texts, list(enumerate(evidence["eigenvalues"], start=1)), bar)


def _retention(labels: dict[str, Any]) -> Curve:
    kept, accuracy = labels["retention"]["kept"], labels["retention"]["accuracy"]
    return Curve(
        "Accuracy of the surest predictions",
        "Accept the surest and check the rest by hand. The dashed line is the accuracy of all.",
        "Share kept, surest first",
        "Right",
        list(zip(kept, accuracy, strict=True)),
        [(0, labels["accuracy"]), (1, labels["accuracy"])],
        _tenths(0),
        _tenths(min(accuracy)),
    )


def _reliability(labels: dict[str, Any]) -> Curve:
    confidence, accuracy = labels["reliability"]["confidence"], labels["reliability"]["accuracy"]
    ticks = _tenths(min(*confidence, *accuracy))
    return Curve(
        "Does confidence mean what it says?",
        "On the dashed line it does. Points below it are too sure, and points above too modest.",
        "Label confidence",
        "Right",
        list(zip(confidence, accuracy, strict=True)),
        [(ticks[0], ticks[0]), (1, 1)],
        ticks,
        ticks,
    )
