"""What the encoder sees of each node: its features, the graph's structure, or both."""

import math
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from nodesure.config import Settings
from nodesure.features import communities
from nodesure.features.agreement import MANY_COLUMNS, Agreement
from nodesure.features.known_rows import KnownRows
from nodesure.features.spectrum import LEAST_COVERAGE, MOST_WIDTH, Spectrum, in_large_component
from nodesure.graph import Graph
from nodesure.maths.rows import Floats, as_tensor, unit_rows
from nodesure.maths.shard import Shard

LEAST_RELIABILITY = 0.05  # even a direction without agreement says something about its node
MINOR_SHARE = 0.5  # of the agreeing directions, beside the structure
WEAK_REACH = 0.7

Source = Literal["agreeing features", "features", "eigenvectors", "communities"]


class Signal(NamedTuple):
    rows: Tensor  # (local nodes, width), of length 1, or 0 where nothing is known
    focus: Tensor  # a weight for each leading column; the mixture sees only those


@dataclass(frozen=True, eq=False)
class Inputs:
    """The signal is chosen by evidence, without labels.

    It is the features where neighbours agree on enough of them to tell the clusters apart; else
    the structure, with whatever features do agree; and in a random graph, the features alone,
    unless they are plain noise.
    """

    source: Source
    directions: Floats | None  # from reduced features to their columns of the signal
    structure: KnownRows | None
    focus: Floats
    reach: float
    n_clusters: int | None  # as asked for, or as the eigenvalues show; None if still open
    has_structure: bool  # the edges differ from those of a random graph
    n_agreeing: int  # directions of the features along which neighbours agree beyond chance
    evidence: dict[str, Any]

    @classmethod
    def fit(
        cls,
        graph: Graph,
        shard: Shard,
        features: Tensor | None,
        settings: Settings,
        generator: torch.Generator,
    ) -> Self:
        recipe, count = settings.recipe, settings.clusters
        agreement = spectrum = None
        if features is not None:
            agreement = Agreement.fit(
                shard, features, recipe.whitening_ridge, MOST_WIDTH, generator
            )
        n_agreeing = agreement.n_significant if agreement else 0
        # A few columns cannot stand for all that the edges show, however well neighbours agree.
        n_leading = n_agreeing if agreement and len(agreement.variances) >= MANY_COLUMNS else 0
        if count is None or n_leading < _directions_needed(count):
            spectrum = Spectrum.fit(graph, shard, count, generator)
        if count is None and spectrum and spectrum.n_blocks:
            count = min(max(1, round(spectrum.n_blocks * settings.resolution)), graph.n_nodes)
        has_structure = n_agreeing > 0 or bool(spectrum and spectrum.is_significant)
        focus_width = min(max(recipe.focus_width, 2 * (count or 0)), MOST_WIDTH)
        width = max(recipe.signal_width, focus_width)
        evidence = {"agreeing_directions": n_agreeing, **(spectrum.evidence if spectrum else {})}
        found = (count if has_structure else count or 1, has_structure, n_agreeing, evidence)

        has_blocks = settings.clusters is None and bool(spectrum and spectrum.n_blocks)
        if agreement and n_leading >= _directions_needed(count) and not has_blocks:
            reliabilities = agreement.reliabilities[:width]
            scales = np.sqrt(reliabilities + LEAST_RELIABILITY)
            directions, focus = agreement.directions[:, :width] * scales, reliabilities / scales
            return cls(
                "agreeing features", directions, None, focus[:focus_width], recipe.reach, *found
            )
        assert spectrum is not None
        if agreement and not spectrum.is_significant and (n_agreeing or agreement.has_spike):
            directions = np.eye(len(agreement.variances), dtype=np.float32)[:, :width]
            reach = WEAK_REACH if n_agreeing else 0.0
            return cls("features", directions, None, agreement.excess[:focus_width], reach, *found)
        structure, focus, reach = spectrum.vectors, spectrum.focus(count), spectrum.reach(count)
        source: Source = "eigenvectors"
        if count is None and spectrum.coverage < LEAST_COVERAGE:
            codes = communities.community_codes(graph.adjacency, settings.resolution, generator)
            codes[~torch.from_numpy(in_large_component(graph.adjacency, None))] = 0
            source, structure = "communities", KnownRows(graph.ids, codes.half().numpy())
            focus, reach = np.ones(communities.WIDTH, dtype=np.float32), communities.REACH
        if not agreement or not n_agreeing:
            return cls(source, None, structure, focus, reach, *found)
        # The focus leaves only part of a spectral row's length; the features keep in proportion.
        n_minor = min(n_agreeing, recipe.focus_width)
        minor = np.full(n_minor, MINOR_SHARE * np.sqrt(np.mean(focus**2)), dtype=np.float32)
        directions, focus = agreement.directions[:, :n_minor], np.concatenate([minor, focus])
        return cls(source, directions, structure, focus, reach, *found)

    def transform(self, graph: Graph, shard: Shard, features: Tensor | None) -> Signal:
        parts = []
        if self.directions is not None and features is not None:
            parts.append(unit_rows(features @ as_tensor(self.directions, features)))
        if self.structure:
            parts.append(self.structure.transform(graph, shard))
        rows = parts[0] if len(parts) == 1 else unit_rows(torch.cat(parts, dim=1))
        return Signal(rows, as_tensor(self.focus, rows))


def _directions_needed(n_clusters: int | None) -> int:
    """With d directions, 2 ** d clusters can lie in corners of their own."""
    if n_clusters is None:
        return 4
    return max(1, min(n_clusters - 1, math.ceil(math.log2(n_clusters)) + 1))
