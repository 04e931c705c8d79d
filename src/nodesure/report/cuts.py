"""The label confidences at which to accept predictions, and what each would accept."""

from typing import Any

from nodesure.record import Record


def confidence_cuts(record: Record) -> list[dict[str, Any]]:
    """The retention curve's points, surest first, with the predictions that reach each."""
    curve = record.summary.get("labels", {}).get("retention")
    if not curve:
        return []
    is_predicted = record.nodes["given_label"].isna() & record.nodes["label"].notna()
    confidence = record.nodes["label_confidence"][is_predicted].to_numpy(dtype=float)
    points = zip(curve["kept"], curve["least_confidence"], curve["accuracy"], strict=True)
    return [
        {"kept": kept, "least": least, "accuracy": accuracy, "of": len(confidence)}
        | {"accepted": int((confidence >= least).sum())}
        for kept, least, accuracy in points
    ]
