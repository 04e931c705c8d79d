"""One node's story, and the nodes most like it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from nodesure.errors import InputError
from nodesure.record import LABEL_SEPARATOR, SURE, Record
from nodesure.report.overview import percent
from nodesure.tabulation.levels import UNPLACED
from nodesure.wording import counted, quoted

MOST_LISTED = 5
NAME_WIDTH = 15
PATH_COLUMNS = ["level", "cluster", "confidence", "size", "sure"]


@dataclass(frozen=True, eq=False, repr=False)
class Story:
    """It prints as a few lines of text."""

    node: dict[str, Any]  # its row of `nodes`, without the blanks
    probabilities: pd.Series  # by cluster, falling
    neighbours: pd.DataFrame  # their rows of `nodes` with a `weight`, strongest first
    similar: pd.DataFrame  # rows of `nodes` with a `similarity`, falling
    path: pd.DataFrame  # by level: `cluster`, `confidence`, `size`, `sure`; empty if not placed
    level: int  # the one that `node` is about

    def __repr__(self) -> str:
        node = self.node
        verdict = node["status"] + (f" ({node['reason']})" if node["reason"] else "")
        chances = self.probabilities.head(MOST_LISTED).items()
        facts = {
            "Status": verdict,
            "Levels": self._path(),
            "Probabilities": ", ".join(
                f"{percent(chance)} cluster {name}" for name, chance in chances if chance >= 0.005
            ),
            "Neighbours": self._neighbours(),
            "Given label": node.get("given_label"),
            "Label": self._label(),
            "Novelty": f"{node['novelty']:.2f}",
            "New": "the model had not seen it" if node.get("new") else None,
        }
        lines = [
            self._opening(),
            *(f"  {name:<{NAME_WIDTH}}{fact}" for name, fact in facts.items() if fact),
        ]
        if len(self.similar):
            shown = self.similar.filter(["id", "similarity", "cluster", "status", "label"])
            lines += ["", "Most similar nodes:", shown.to_string(index=False, float_format="%.2f")]
        return "\n".join(lines)

    def _opening(self) -> str:
        node, cluster = self.node["id"], self.node["cluster"]
        if self.path.empty:
            guess = "" if cluster == UNPLACED else f" Its cluster, {cluster}, is only a guess."
            return f"Node {node} cannot be placed.{guess}"
        confidence = self.node["confidence"]
        return f"Node {node} is in cluster {cluster}, with confidence {confidence:.2f}."

    def _path(self) -> str | None:
        if len(self.path) < 2:
            return None
        depth = int(self.path["sure"].sum())
        lines = [f"sure down to level {depth} of {len(self.path)}" if depth else "sure at no level"]
        lines += [
            f"{level}: cluster {step['cluster']} ({counted(step['size'], 'node')}), confidence "
            f"{step['confidence']:.2f}{', sure' * step['sure']}{' (shown)' * (level == self.level)}"
            for level, step in self.path.to_dict(orient="index").items()
        ]
        return f"\n  {'':<{NAME_WIDTH}}".join(lines)

    def _neighbours(self) -> str:
        tally = self.neighbours["cluster"].value_counts()
        parts = [
            f"{count:,} in {'no cluster' if name == UNPLACED else f'cluster {name}'}"
            for name, count in tally.head(MOST_LISTED).items()
        ]
        if rest := int(tally.iloc[MOST_LISTED:].sum()):
            parts.append(f"{rest:,} in {counted(len(tally) - MOST_LISTED, 'other cluster')}")
        return ", ".join(parts) or "none"

    def _label(self) -> str | None:
        if "label" not in self.node:
            return None
        label, members = self.node["label"], self.node["label_set"].split(LABEL_SEPARATOR)
        others = ", ".join(name for name in members if name and name != label)
        text = f"{label}, with confidence {self.node['label_confidence']:.2f}"
        return f"{text}; could also be {others}" if others else text


def story_of(record: Record, node: object, count: int) -> Story:
    row = _row_of(record, node)
    chances, edges = record.memberships[[row]], record.graph.adjacency[[row]]
    names = record.clusters["cluster"].iloc[chances.indices]
    neighbours = record.nodes.iloc[edges.indices].assign(weight=edges.data)
    return Story(
        record.nodes.iloc[row].dropna().to_dict(),
        pd.Series(chances.data, names, name="probability").sort_values(ascending=False),
        neighbours.sort_values("weight", ascending=False, kind="stable"),
        similar_nodes(record, node, count),
        _path_of(record, row),
        record.summary["level"],
    )


def _path_of(record: Record, row: int) -> pd.DataFrame:
    node, own, steps = record.nodes.iloc[row], record.levels.iloc[row], []
    depth = node.get("sure_level", node["status"] == SURE)  # format 1 has one level
    for level, clusters in () if record.unplaced[row] else record.tree.groupby("level"):
        name, confidence = own[f"cluster_{level}"], own[f"confidence_{level}"]
        # `tree` has text throughout if any level has names.
        size = clusters["size"][clusters["cluster"].astype(str) == str(name)].item()
        steps.append((level, name, confidence, size, level <= depth))
    return pd.DataFrame(steps, columns=PATH_COLUMNS).set_index("level")


def similar_nodes(record: Record, node: object, count: int) -> pd.DataFrame:
    """By the cosine between embeddings. A node about which nothing is known resembles none."""
    if count < 1:
        raise InputError(f"Ask for at least one similar node, not {count}.")
    row, embeddings = _row_of(record, node), record.embeddings
    lengths = np.sqrt(np.einsum("ij,ij->i", embeddings, embeddings)) * ~record.unplaced
    products = lengths * lengths[row]
    products[row] = 0
    others = np.flatnonzero(products)
    cosines = (embeddings @ embeddings[row])[others] / products[others]
    best = np.argsort(-cosines, kind="stable")[:count]
    return record.nodes.iloc[others[best]].assign(similarity=cosines[best].clip(-1, 1))


def _row_of(record: Record, node: object) -> int:
    rows = np.flatnonzero(record.graph.ids == str(node))
    if not len(rows):
        raise InputError(
            f"There is no node {quoted(node)}. Ids are exact text, such as "
            f"{quoted(record.graph.ids[0])}; nodes.csv lists them."
        )
    return int(rows[0])
