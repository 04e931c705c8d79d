"""A record with the columns and the account that labels add."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import torch

from nodesure.arrays import Floats, Matrix, Texts
from nodesure.labels.classifier import MOST_TRAINING, Classifier, Nodes, in_turns
from nodesure.labels.conformal import labels_needed, set_names
from nodesure.labels.experts import MOST_LANDMARKS
from nodesure.labels.novelty import Nearest, unlike_labelled
from nodesure.labels.reach import Excess, Reach
from nodesure.labels.shares import reweighted
from nodesure.labels.validation import validate
from nodesure.maths.rows import unit_rows
from nodesure.record import LIST_SEPARATOR, PROBABILITY_OF, Record
from nodesure.wording import counted, listed, quoted

LABEL_COLUMNS = ("label", "label_confidence", "label_set", "given_label")
FEW_LABELS = 5


@dataclass(frozen=True)
class LabelOptions:
    coverage: float
    shares: Mapping[str, float] | None = None  # of some classes, among all nodes
    label_all: bool = False  # even the nodes that are unlike every labelled class


def classified(
    record: Record,
    columns: Matrix | None,
    labels: Texts,
    options: LabelOptions,
    generator: torch.Generator,
    notes: Iterable[str],
) -> tuple[Record, Classifier, dict[str, Any]]:
    """With the classifier, and how it does on labels that it has not seen."""
    nodes = _nodes(record, columns)
    classifier = Classifier.fit(nodes, labels, options.coverage, generator, options.shares)
    known = classifier.known(record.graph)
    rows = in_turns(known, generator)[:MOST_TRAINING]
    classifier = replace(classifier, examples=nodes.embeddings[rows[:MOST_LANDMARKS]])
    likeness = _Likeness(nodes, classifier)
    if len(classifier.classes) == 1:
        report = {"labelled": len(classifier.known_ids), "classes": classifier.classes.tolist()}
    else:
        report = validate(classifier) | {"shares": _stated(options.shares)}
        if not options.label_all:
            reach = Reach.fit(likeness.excess, rows, known[rows])
            classifier = replace(classifier, reach=reach, abstains=True)
    warnings = [*notes, *_warnings(classifier, report)]
    if "given_label" in record.nodes and (
        n_dropped := int((record.nodes["given_label"].notna() & pd.isna(labels)).sum())
    ):
        warnings.append(
            f"These labels replace the earlier ones, which covered {counted(n_dropped, 'node')} "
            "that these do not. To use both, give them in one table."
        )
    report["warnings"] = warnings
    return _with_labels(record, nodes, classifier, report, likeness), classifier, report


def with_labels(
    record: Record, columns: Matrix | None, classifier: Classifier, report: dict[str, Any]
) -> Record:
    """What a fitted classifier says of this record's nodes."""
    nodes = _nodes(record, columns)
    return _with_labels(record, nodes, classifier, report, _Likeness(nodes, classifier))


class _Likeness:
    """The nodes' distances to labelled ones. They are costly, and serve the fit and the answer."""

    def __init__(self, nodes: Nodes, classifier: Classifier) -> None:
        examples = classifier.landmarks if classifier.examples is None else classifier.examples
        self.nearest, self._nodes = Nearest.of(nodes.embeddings, examples), nodes
        self.has_labelled_type = classifier.applies_to(nodes.graph)

    @cached_property
    def excess(self) -> Excess:
        return Excess(*self._nodes[:2], self.nearest, self.has_labelled_type)


def _with_labels(
    record: Record,
    nodes: Nodes,
    classifier: Classifier,
    report: dict[str, Any],
    likeness: _Likeness,
) -> Record:
    """A labelled node keeps its label, with the confidence that the model has in it."""
    graph, classes = record.graph, classifier.classes
    known, names = classifier.known(graph), np.array([*classes, None], dtype=object)
    foreignness = record.placement.foreignness if record.placement else np.zeros(len(known), "f")
    record, columns = replace(record, probabilities=None, held_out=None), {}
    if len(classes) > 1:
        probabilities, members = classifier.predict(nodes)
        is_asked, is_given = likeness.has_labelled_type | (known >= 0), known >= 0
        chosen = np.where(is_given, known, probabilities.argmax(axis=1))
        is_unlike = (foreignness > 0) & classifier.abstains
        if classifier.reach and likeness.has_labelled_type.any():
            is_unlike |= classifier.reach.is_beyond(likeness.excess, chosen)
        is_unlike &= is_asked & ~is_given
        members[is_given, known[is_given]] = True
        probabilities[~is_asked], members[~is_asked] = np.nan, False
        columns = {
            "label": names[np.where(is_asked & ~is_unlike, chosen, -1)],
            "label_confidence": probabilities[np.arange(graph.n_nodes), chosen] * ~is_unlike,
            "label_set": set_names(members, classes),
        }
        report = report | {"n_unlike": int(is_unlike.sum())}
        table = _by_class({"id": graph.ids}, probabilities, classes)
        record = replace(record, probabilities=table, held_out=_held_out_table(classifier))
    novelty = unlike_labelled(graph, likeness.nearest, record.memberships, known >= 0)
    table = record.nodes.drop(columns=list(LABEL_COLUMNS), errors="ignore").assign(
        novelty=np.maximum(novelty, foreignness), **columns, given_label=names[known]
    )
    return with_label_tallies(
        replace(record, nodes=table, summary=record.summary | {"labels": report})
    )


def _held_out_table(classifier: Classifier) -> pd.DataFrame | None:
    held_out, classes, weights = classifier.held_out, classifier.classes, classifier.weights
    if held_out is None:
        return None
    columns = {
        "id": held_out.ids,
        "given_label": classes[held_out.classes],
        "fold": held_out.folds,
        "weight": held_out.weighted_by(weights),
        "label_set": set_names(held_out.sets, classes),
    }
    return _by_class(columns, reweighted(held_out.probabilities, weights), classes)


def _by_class(
    leading: dict[str, np.ndarray], probabilities: Floats, classes: Texts
) -> pd.DataFrame:
    table = pd.DataFrame(probabilities, columns=PROBABILITY_OF + classes)
    return pd.concat([pd.DataFrame(leading), table], axis=1)


def _stated(shares: Mapping[str, float] | None) -> dict[str, float] | None:
    return {str(name): float(share) for name, share in shares.items()} if shares else None


def with_label_tallies(record: Record) -> Record:
    """With the commonest given labels of each cluster."""
    placed = record.nodes[~record.unplaced]
    tallies = (
        placed.groupby(["cluster", "given_label"])
        .size()
        .sort_values(ascending=False, kind="stable")
    )
    given = {
        cluster: LIST_SEPARATOR.join(f"{name} ({size})" for (_, name), size in own.head(3).items())
        for cluster, own in tallies.groupby(level="cluster")
    }
    clusters = record.clusters.assign(
        given_labels=[given.get(name, "") for name in record.clusters["cluster"]]
    )
    return replace(record, clusters=clusters)


def _nodes(record: Record, columns: Matrix | None) -> Nodes:
    """The default's rows have length 1 already, and are too large to copy for nothing."""
    if record.summary["settings"]["method"] == "auto":
        return Nodes(record.graph, record.embeddings, columns)
    return Nodes(record.graph, unit_rows(torch.tensor(record.embeddings)).numpy(), columns)


def _warnings(classifier: Classifier, report: dict[str, Any]) -> list[str]:
    classes, needed = classifier.classes, labels_needed(classifier.coverage)
    if len(classes) == 1:
        return [
            f"All labels are {quoted(classes[0])}, so no class is predicted; the nodes of "
            "lowest novelty are most like them. Label a few other nodes to get predictions."
        ]
    warnings, n_labels = [], len(classifier.known_ids)
    if n_labels < needed:
        warnings.append(
            f"A coverage of {classifier.coverage:g} needs at least {needed:,} labels, and there "
            f"are {n_labels:,}: every label set holds all classes."
        )
    elif open_groups := [group.classes for group in classifier.groups if group.is_in_every_set]:
        warnings.append(
            f"Every label set holds {listed(list(classes[np.unique(np.hstack(open_groups))]))}: a "
            f"coverage of {classifier.coverage:g} needs more labels for each class."
        )
    if n_rare := int((np.bincount(classifier.known_classes) < FEW_LABELS).sum()):
        warnings.append(
            f"Fewer than {FEW_LABELS} labels for {n_rare} of {len(classes)} classes: those are "
            "predicted and covered less often than the others."
        )
    if report["n_suspect"]:
        first = quoted(report["suspect"][0]["id"])
        warnings.append(
            f"{counted(report['n_suspect'], 'given label')} may be wrong, such as that of {first}."
        )
    return warnings
