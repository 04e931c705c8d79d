"""One node's story, and the nodes most like it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from nodesure.errors import InputError
from nodesure.record import LABEL_SEPARATOR, SURE, Record
from nodesure.report.edges import PLAIN, edges_by_kind, relation_counts
from nodesure.report.overview import percent
from nodesure.report.search import row_of
from nodesure.tabulation.levels import UNPLACED
from nodesure.wording import counted

MOST_LISTED = 5
NAME_WIDTH = 15
PATH_COLUMNS = ["level", "cluster", "confidence", "size", "sure"]
SIMILAR_COLUMNS = ["id", "name", "type", "similarity", "cluster", "status", "label"]


@dataclass(frozen=True, eq=False, repr=False)
class Story:
    """It prints as a few lines of text."""

    node: dict[str, Any]  # its row of `nodes`, without the blanks
    probabilities: pd.Series  # by cluster, falling
    neighbours: pd.DataFrame  # their rows of `nodes` with a `weight`, strongest first
    similar: pd.DataFrame  # rows of `nodes` with a `similarity`, falling
    path: pd.DataFrame  # by level: `cluster`, `confidence`, `size`, `sure`; empty if not placed
    level: int  # the one that `node` is about
    edges: dict[str, pd.DataFrame]  # like `neighbours`, for each direction and sign
    relations: dict[str, int]  # its number of edges of each type
    links: pd.DataFrame | None  # its likeliest missing ones, once they have been worked out
    suspicion: dict[str, Any] | None  # if its given label looks wrong: `likelier`, `probability`

    def __repr__(self) -> str:
        node = self.node
        verdict = node["status"] + (f" ({node['reason']})" if node["reason"] else "")
        chances = self.probabilities.head(MOST_LISTED).items()
        facts = {
            "Type": node.get("type"),
            "Batch": node.get("batch"),
            "Status": verdict,
            "Levels": self._path(),
            "Probabilities": ", ".join(
                f"{percent(chance)} cluster {name}" for name, chance in chances if chance >= 0.005
            ),
            "Neighbours": self._neighbours(),
            **{title: _ends(ends) for title, ends in self.edges.items() if title != PLAIN},
            "Edge types": ", ".join(f"{name} ({size:,})" for name, size in self.relations.items()),
            "Missing links": self._links(),
            "Given label": node.get("given_label"),
            "Label": self._label(),
            "Novelty": f"{node['novelty']:.2f}",
            "New": "the earlier run had not seen it" if node.get("new") else None,
            "Earlier": _in(node["earlier_cluster"]) if "earlier_cluster" in node else None,
        }
        lines = [
            self._opening(),
            *(f"  {name:<{NAME_WIDTH}}{fact}" for name, fact in facts.items() if fact),
        ]
        if len(self.similar):
            shown = self.similar.filter(SIMILAR_COLUMNS).fillna("")
            lines += ["", "Most similar nodes:", shown.to_string(index=False, float_format="%.2f")]
        return "\n".join(lines)

    def _opening(self) -> str:
        node, cluster = _named(self.node["id"], self.node.get("name")), self.node["cluster"]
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
        return _stacked(lines)

    def _neighbours(self) -> str:
        tally = self.neighbours["cluster"].value_counts()
        parts = [f"{count:,} {_in(name)}" for name, count in tally.head(MOST_LISTED).items()]
        if rest := int(tally.iloc[MOST_LISTED:].sum()):
            parts.append(f"{rest:,} in {counted(len(tally) - MOST_LISTED, 'other cluster')}")
        return ", ".join(parts) or "none"

    def _links(self) -> str:
        if self.links is None:
            return "not worked out; `nodesure links DIR` does that"
        return _stacked(
            f"{_named(link['target'], link.get('name'))}: {percent(link['probability'])}, "
            f"{link['reason']}"
            for link in self.links.head(MOST_LISTED).to_dict(orient="records")
        )

    def _label(self) -> str | None:
        node = self.node
        if self.suspicion:
            chance, likelier = percent(self.suspicion["probability"]), self.suspicion["likelier"]
            return f"the given one may be wrong: without it, {likelier} gets {chance}"
        if "label" not in node:
            return "none: it is unlike every labelled class" if "label_confidence" in node else None
        members = [name for name in node["label_set"].split(LABEL_SEPARATOR) if name]
        text = f"{node['label']}, with confidence {node['label_confidence']:.2f}"
        if not members:
            return f"{text}; its label set is empty, as no class is likely enough to promise"
        others = ", ".join(name for name in members if name != node["label"])
        return f"{text}; could also be {others}" if others else text


def _named(node: str, name: object) -> str:
    return f"{node} ({name})" if isinstance(name, str) and name != node else node


def _in(cluster: object) -> str:
    return "in no cluster" if cluster == UNPLACED else f"in cluster {cluster}"


def _stacked(lines: Iterable[str]) -> str:
    return f"\n  {'':<{NAME_WIDTH}}".join(lines)


def _ends(ends: pd.DataFrame) -> str:
    first = ends.head(MOST_LISTED).to_dict(orient="records")
    names = ", ".join(_named(each["id"], each.get("name")) for each in first)
    more = f" and {len(ends) - len(first):,} more" * (len(ends) > len(first))
    return names + more or "none"


def story_of(record: Record, node: object, count: int, any_type: bool = False) -> Story:
    row, graph = row_of(record, node), record.graph
    rows, node = np.array([row]), graph.ids[row]
    chances, relations = record.memberships[rows], relation_counts(graph, rows).toarray()[0]
    names = record.clusters["cluster"].iloc[chances.indices]
    suspects = record.summary.get("labels", {}).get("suspect", ())

    def at_ends(edges: sp.csr_array) -> pd.DataFrame:
        ends = record.nodes.iloc[edges.indices].assign(weight=edges.data)
        return ends.sort_values("weight", ascending=False, kind="stable")

    return Story(
        record.nodes.iloc[row].dropna().to_dict(),
        pd.Series(chances.data, names, name="probability").sort_values(ascending=False),
        at_ends(graph.adjacency[rows]),
        similar_nodes(record, node, count, any_type),
        _path_of(record, row),
        record.summary["level"],
        {title: at_ends(edges) for title, edges in edges_by_kind(graph, rows).items()},
        {name: int(n) for name, n in zip(graph.relations or (), relations, strict=True) if n},
        _links_of(record, row),
        next((each for each in suspects if each["id"] == node), None),
    )


def _links_of(record: Record, row: int) -> pd.DataFrame | None:
    if (links := record.kept.missing_links) is None:
        return None
    links, names = links[links["source"] == record.graph.ids[row]], record.graph.names
    if names is None:
        return links
    return links.assign(name=names[record.graph.rows_of(links["target"])])


def _path_of(record: Record, row: int) -> pd.DataFrame:
    node, own, steps = record.nodes.iloc[row], record.levels.iloc[row], []
    depth = node.get("sure_level", node["status"] == SURE)  # format 1 has one level
    for level, clusters in () if record.unplaced[row] else record.tree.groupby("level"):
        name, confidence = own[f"cluster_{level}"], own[f"confidence_{level}"]
        # `tree` has text throughout if any level has names.
        size = clusters["size"][clusters["cluster"].astype(str) == str(name)].item()
        steps.append((level, name, confidence, size, level <= depth))
    return pd.DataFrame(steps, columns=PATH_COLUMNS).set_index("level")


def similar_nodes(record: Record, node: object, count: int, any_type: bool = False) -> pd.DataFrame:
    """By the cosine between embeddings. A node about which nothing is known resembles none."""
    if count < 1:
        raise InputError(f"Ask for at least one similar node, not {count}.")
    row, embeddings, types = row_of(record, node), record.embeddings, record.graph.types
    lengths = np.sqrt(np.einsum("ij,ij->i", embeddings, embeddings)) * ~record.unplaced
    products = lengths * lengths[row] * (types is None or any_type or types == types[row])
    products[row] = 0
    others = np.flatnonzero(products)
    cosines = (embeddings @ embeddings[row])[others] / products[others]
    best = np.argsort(-cosines, kind="stable")[:count]
    return record.nodes.iloc[others[best]].assign(similarity=cosines[best].clip(-1, 1))
