"""The three questions about a graph's edges, answered as tables."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from nodesure.arrays import Groups, Texts
from nodesure.links import reasons
from nodesure.links.edges import ends_of, holds
from nodesure.links.learning import N_FOLDS, LinkModel, hidden_in_turn
from nodesure.links.search import Scored, Search
from nodesure.progress import Progress


@dataclass(frozen=True, eq=False)
class Finder:
    ids: Texts
    search: Search
    model: LinkModel

    def missing(self, rows: Groups, per_node: int, progress: Progress) -> pd.DataFrame:
        """Each of these distinct nodes' likeliest missing edges."""
        return self._table(self.search.best(self.model.scorer, rows, per_node, progress))

    def judged(self, sources: Groups, targets: Groups, progress: Progress) -> pd.DataFrame:
        """These pairs, in their order."""
        edges = self.search.edges
        scored = self.search.scored(self.model.scorer, sources, targets)
        is_edge = holds(edges.arcs, sources, targets)
        if is_edge.any():
            unseen = self._as_if_missing(sources[is_edge], targets[is_edge], progress)
            scored.probabilities[is_edge] = unseen.probabilities
            scored.reasons[is_edge] = unseen.reasons + reasons.IS_EDGE
        for code, is_ruled_out in (
            (reasons.OTHER_TYPES, ~edges.are_possible(sources, targets)),
            (reasons.NEGATIVE, holds(edges.taken, sources, targets) & ~is_edge),
            (reasons.SAME_NODE, sources == targets),
        ):
            scored.probabilities[is_ruled_out], scored.reasons[is_ruled_out] = 0, code
        return self._table(scored)

    def suspects(self, rows: Groups, progress: Progress) -> pd.DataFrame:
        """These nodes' positive edges, the least likely first."""
        sources, targets = ends_of(self.search.edges.arcs)
        is_listed = (sources < targets) | self.search.edges.is_directed
        is_listed &= np.isin(sources, rows) | np.isin(targets, rows)
        scored = self._as_if_missing(sources[is_listed], targets[is_listed], progress)
        return self._table(scored.at(np.argsort(scored.probabilities, kind="stable")))

    def _as_if_missing(self, sources: Groups, targets: Groups, progress: Progress) -> Scored:
        """Each of these edges is scored in a graph that lacks it."""
        parts, places = [Scored(sources[:0], targets[:0], np.zeros(0, np.float32), sources[:0])], []
        for search, hidden in progress.track("Judging edges", hidden_in_turn(self.search), N_FOLDS):
            if len(mine := np.flatnonzero(holds(hidden, sources, targets))):
                parts.append(search.scored(self.model.scorer, sources[mine], targets[mine]))
                places.append(mine)
        return Scored.joined(parts).at(np.argsort(np.concatenate([sources[:0], *places])))

    def _table(self, scored: Scored) -> pd.DataFrame:
        columns = {"source": self.ids[scored.sources], "target": self.ids[scored.targets]}
        return pd.DataFrame(columns).assign(
            probability=scored.probabilities, reason=reasons.in_words(scored.reasons)
        )
