"""A record with the columns and the account that labels add."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch

from nodesure.arrays import Floats, Texts
from nodesure.labels.classifier import Classifier, HeldOut
from nodesure.labels.conformal import labels_needed, set_names
from nodesure.labels.novelty import unlike_labelled
from nodesure.labels.validation import validate
from nodesure.maths.rows import unit_rows
from nodesure.record import LIST_SEPARATOR, Record
from nodesure.wording import counted, listed, quoted

LABEL_COLUMNS = ("label", "label_confidence", "label_set", "given_label")
FEW_LABELS = 5


def fit_classifier(
    record: Record, labels: Texts, coverage: float, generator: torch.Generator
) -> tuple[Classifier, dict[str, Any]]:
    """The classifier, and how it does on labels that it has not seen."""
    classifier, held_out = Classifier.fit(record.graph, _unit(record), labels, coverage, generator)
    if len(classifier.classes) == 1:
        report = {"labelled": len(classifier.known_ids), "classes": classifier.classes.tolist()}
    else:
        report = validate(classifier, held_out, record.graph.ids)
    warnings = _warnings(classifier, held_out, report)
    if "given_label" in record.nodes and (
        n_dropped := int((record.nodes["given_label"].notna() & pd.isna(labels)).sum())
    ):
        warnings.append(
            f"These labels replace the earlier ones, which covered {counted(n_dropped, 'node')} "
            "that these do not. To use both, give them in one table."
        )
    return classifier, report | {"warnings": warnings}


def with_labels(record: Record, classifier: Classifier, report: dict[str, Any]) -> Record:
    """A labelled node keeps its label, with the confidence that the model has in it."""
    graph, classes, embeddings = record.graph, classifier.classes, _unit(record)
    known, columns = classifier.known(graph), {}
    if len(classes) > 1:
        probabilities, members = classifier.predict(graph, embeddings)
        chosen = np.where(known >= 0, known, probabilities.argmax(axis=1))
        members[known >= 0, known[known >= 0]] = True
        columns = {
            "label": classes[chosen],
            "label_confidence": probabilities[np.arange(graph.n_nodes), chosen],
            "label_set": set_names(members, classes),
        }
    novelty = unlike_labelled(
        graph, embeddings, record.memberships, classifier.landmarks, known >= 0
    )
    nodes = record.nodes.drop(columns=list(LABEL_COLUMNS), errors="ignore").assign(
        novelty=np.maximum(novelty, record.placement.foreignness) if record.placement else novelty,
        **columns,
        given_label=np.array([*classes, None], dtype=object)[known],
    )
    return with_label_tallies(
        replace(record, nodes=nodes, summary=record.summary | {"labels": report})
    )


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


def _unit(record: Record) -> Floats:
    """The default's rows have length 1 already, and are too large to copy for nothing."""
    if record.summary["settings"]["method"] == "auto":
        return record.embeddings
    return unit_rows(torch.tensor(record.embeddings)).numpy()


def _warnings(classifier: Classifier, held_out: HeldOut, report: dict[str, Any]) -> list[str]:
    classes, needed = classifier.classes, labels_needed(classifier.coverage)
    if len(classes) == 1:
        return [
            f"All labels are {quoted(classes[0])}, so no class is predicted; the nodes of "
            "lowest novelty are most like them. Label a few other nodes to get predictions."
        ]
    warnings = []
    if len(held_out.rows) < needed:
        warnings.append(
            f"A coverage of {classifier.coverage:g} needs at least {needed:,} labels, and there "
            f"are {len(held_out.rows):,}: every label set holds all classes."
        )
    elif open_groups := [group.classes for group in classifier.groups if group.is_in_every_set]:
        warnings.append(
            f"Every label set holds {listed(list(classes[np.unique(np.hstack(open_groups))]))}: a "
            f"coverage of {classifier.coverage:g} needs more labels for each class."
        )
    if n_rare := int((np.bincount(held_out.classes, minlength=len(classes)) < FEW_LABELS).sum()):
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
