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
    guide: Line  # dashed, to compare with
    x_ticks: Sequence[float]
    y_ticks: Sequence[float]
    is_percent: bool = True


def curves(summary: dict[str, Any]) -> dict[str, Curve]:
    """Those of `merges`, `retention` and `reliability` that the run has evidence for."""
    found, labels = {}, summary.get("labels", {})
    counting = summary["evidence"]["number_of_clusters"]
    if counting.get("last_merges"):
        found["merges"] = _merges(counting)
    if "retention" in labels:
        found |= {"retention": _retention(labels), "reliability": _reliability(labels)}
    return found


def _tenths(least: float) -> list[float]:
    """Ticks from below `least` to 1."""
    start = min(int(least * 10 // 2) * 2, 8)
    return [tenth / 10 for tenth in range(start, 11, 1 if start >= 6 else 2)]


def _merges(counting: dict[str, Any]) -> Curve:
    points = sorted((step["clusters"], step["similarity"]) for step in counting["last_merges"])
    bar, first, last = counting["least_similarity_to_merge"], int(points[0][0]), int(points[-1][0])
    step = max(1, -(-(last - first) // 6))
    x_ticks = range(first, max(last, first + 1) + step, step)
    return Curve(
        "How alike the merged groups were",
        "Groups are merged, most alike first, while their similarity is above the dashed line. "
        "A jump across the line marks a clear number; a gentle slope means others would serve too.",
        "Clusters left",
        "Similarity",
        points,
        [(first, bar), (x_ticks[-1], bar)],
        x_ticks,
        _tenths(min(bar, *(similarity for _, similarity in points))),
        is_percent=False,
    )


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
