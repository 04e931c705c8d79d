"""What a run found, in plain words."""

from pathlib import PurePath
from typing import Any, NamedTuple

from nodesure.labels.validation import balanced_accuracy
from nodesure.record import SURE, Record
from nodesure.wording import counted

CHANGES = ("new", "moved", "gone")
MOST_TYPES = 6
VERBS = {
    "fit": "Found",
    "audit": "Checked your",
    "apply": "Placed them in the model's",
    "cut": "Cut the fitted tree into",
}


class Overview(NamedTuple):
    source: str
    headline: str
    sentences: list[str]


def percent(share: float) -> str:
    """Never 0% for a few, nor 100% for most."""
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def label_headline(labels: dict[str, Any]) -> str:
    n_classes = len(labels["classes"])
    return (
        f"{counted(labels['labelled'], 'label')} in {n_classes} classes: a balanced accuracy of "
        f"{percent(balanced_accuracy(labels['per_class']))} when held out, where a constant "
        f"answer gets {percent(1 / n_classes)}."
    )


def levels_headline(summary: dict[str, Any]) -> str:
    *coarser, finest = (f"{count:,}" for count in summary["levels"])
    if not coarser:
        return "The tree has one level."
    return (
        f"This is level {summary['level']} of {len(coarser) + 1}; the levels have "
        f"{', '.join(coarser)} and {finest} clusters."
    )


def overview(record: Record) -> Overview:
    summary, sizes = record.summary, record.clusters["size"]
    labels, sure = summary.get("labels", {}), summary["status"][SURE] / summary["nodes"]
    # A page gets passed on, so it names the file and not the folders above it.
    source = PurePath(summary["reading"]["source"]).name or "the graph"
    edges = counted(summary["edges"], "weighted edge" if summary["weighted"] else "edge")
    if (against := record.graph.against) is not None:
        edges += f" ({against.nnz // 2:,} negative)"
    used = counted(summary["features"], "feature column") if summary["features"] else None
    span = f" of {sizes.min():,} to {sizes.max():,} nodes" if sizes.min() < sizes.max() else ""
    sentences = [
        f"Read {counted(summary['nodes'], 'node')} and {edges} from {source}"
        + (f", and used {used}." if used else "."),
        *_kinds(record),
        f"{VERBS[summary['command']]} {counted(len(sizes), 'cluster')}{span}.",
    ]
    if len(summary["levels"]) > 1:
        sentences.append(levels_headline(summary))
    if "new_nodes" in summary:
        sentences.append(f"The model had not seen {counted(summary['new_nodes'], 'node')} before.")
    if "match" in summary:
        kept = percent(summary["match"]["kept"])
        sentences.append(f"Of the nodes shared with the earlier run, {kept} kept their cluster.")
        if "growth" in summary["match"]:  # format 1 has no account of the nodes
            counts = (f"{summary['match'][f'{kind}_nodes']:,} {kind}" for kind in CHANGES)
            sentences.append(f"Nodes since then: {', '.join(counts)}.")
    if "accuracy" in labels:
        sentences.append(label_headline(labels))

    headline = f"{counted(len(sizes), 'cluster')}, and {percent(sure)} of the nodes are sure"
    return Overview(source, headline, sentences)


def _kinds(record: Record) -> list[str]:
    sentences = [] if record.graph.arcs is None else ["The edges have a direction."]
    if "type" in record.nodes:
        tally = record.nodes["type"].value_counts()
        parts = [f"{name} ({count:,})" for name, count in tally.head(MOST_TYPES).items()]
        more = f" and {len(tally) - MOST_TYPES:,} more" if len(tally) > MOST_TYPES else ""
        sentences.append(f"Types of node: {', '.join(parts)}{more}.")
    return sentences
