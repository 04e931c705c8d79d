"""What the encoder sees of each node: its features, the graph's structure, or both."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from nodesure.arrays import Floats, Integers
from nodesure.config import MOST_CLUSTERS, Recipe, Settings
from nodesure.features import communities
from nodesure.features.agreement import MANY_COLUMNS, Agreement
from nodesure.features.known_rows import KnownRows
from nodesure.features.spectrum import (
    LEAST_COVERAGE,
    MOST_WIDTH,
    USUAL_CLUSTERS,
    Spectrum,
)
from nodesure.graph import Graph
from nodesure.maths.rows import as_tensor, unit_rows
from nodesure.maths.shard import Shard

LEAST_RELIABILITY = 0.05  # even a direction without agreement says something about its node
MINOR_SHARE = 0.5  # of the agreeing directions, beside the structure
WEAK_REACH = 0.7

Source = Literal["agreeing features", "features", "eigenvectors", "communities"]


class Signal(NamedTuple):
    rows: Tensor  # (local nodes, width), of length 1, or 0 where nothing is known
    focus: Tensor  # a weight for each leading column; the mixture sees only those


@dataclass(frozen=True, eq=False)
class Survey:
    """What the features and the edges show, before anything is trained."""

    n_clusters: int | None  # as asked for, or as the eigenvalues show; None if still open
    has_structure: bool  # the edges differ from those of a random graph
    n_agreeing: int  # directions of the features along which neighbours agree beyond chance
    evidence: dict[str, Any]

    @classmethod
    def of(cls, agreement: Agreement | None, spectrum: Spectrum | None, settings: Settings) -> Self:
        n_agreeing = agreement.n_significant if agreement else 0
        has_structure = n_agreeing > 0 or bool(spectrum and spectrum.is_significant)
        count = settings.clusters or (None if has_structure else 1)
        if count is None and spectrum and spectrum.n_blocks:
            count = min(max(1, round(spectrum.n_blocks * settings.resolution)), MOST_CLUSTERS)
        evidence = {"agreeing_directions": n_agreeing, **(spectrum.evidence if spectrum else {})}
        return cls(count, has_structure, n_agreeing, evidence)


@dataclass(frozen=True, eq=False)
class Inputs:
    """The signal is chosen by evidence, without labels.

    It is the features where neighbours agree on enough of them to tell the clusters apart; else
    the structure, with whatever features do agree; and in a random graph, the features alone,
    unless they are plain noise.
    """

    survey: Survey
    source: Source
    directions: Floats | None  # from reduced features to their columns of the signal
    structure: KnownRows | None
    focus: Floats
    reach: float

    @classmethod
    def fit(
        cls,
        graph: Graph,
        shard: Shard,
        features: Tensor | None,
        settings: Settings,
        generator: torch.Generator,
    ) -> Self:
        recipe, told = settings.recipe, settings.clusters
        agreement = None
        if features is not None:
            agreement = Agreement.fit(
                shard, features, recipe.whitening_ridge, MOST_WIDTH, generator
            )
        if told and agreement and _suffices(agreement, told):
            return cls._of_agreeing(Survey.of(agreement, None, settings), agreement, recipe)

        spectrum = Spectrum.fit(graph, shard, told, generator)
        survey = Survey.of(agreement, spectrum, settings)
        if agreement and _suffices(agreement, told) and not spectrum.n_blocks:
            return cls._of_agreeing(survey, agreement, recipe)
        if agreement and not spectrum.is_significant and (survey.n_agreeing or agreement.has_spike):
            width, focus_width = _widths(survey, recipe)
            axes = np.eye(len(agreement.variances), dtype=np.float32)[:, :width]
            reach = WEAK_REACH if survey.n_agreeing else 0.0
            return cls(survey, "features", axes, None, agreement.excess[:focus_width], reach)
        inputs = shard.ranks.by_first(
            lambda: cls._of_structure(survey, spectrum, graph, settings, generator)
        )
        return inputs._beside(agreement, recipe) if agreement and survey.n_agreeing else inputs

    @classmethod
    def _of_agreeing(cls, survey: Survey, agreement: Agreement, recipe: Recipe) -> Self:
        width, focus_width = _widths(survey, recipe)
        reliabilities = agreement.reliabilities[:width]
        scales = np.sqrt(reliabilities + LEAST_RELIABILITY)
        directions, focus = agreement.directions[:, :width] * scales, reliabilities / scales
        return cls(survey, "agreeing features", directions, None, focus[:focus_width], recipe.reach)

    @classmethod
    def _of_structure(
        cls,
        survey: Survey,
        spectrum: Spectrum,
        graph: Graph,
        settings: Settings,
        generator: torch.Generator,
    ) -> Self:
        count = survey.n_clusters
        if count or spectrum.coverage >= LEAST_COVERAGE:
            focus, reach = spectrum.focus(count), spectrum.reach(count)
            return cls(survey, "eigenvectors", None, spectrum.vectors, focus, reach)
        codes = communities.community_codes(graph.adjacency, settings.resolution, generator)
        codes[~torch.from_numpy(spectrum.counted)] = 0
        structure, focus = KnownRows(codes.half().numpy()), np.ones(codes.shape[1], np.float32)
        return cls(survey, "communities", None, structure, focus, communities.REACH)

    def _beside(self, agreement: Agreement, recipe: Recipe) -> Self:
        """The structure, with the agreeing directions before it."""
        count = min(self.survey.n_agreeing, recipe.focus_width)
        # The focus leaves only part of a row's length; the features keep in proportion.
        minor = np.full(count, MINOR_SHARE * np.sqrt(np.mean(self.focus**2)), dtype=np.float32)
        focus = np.concatenate([minor, self.focus])
        return replace(self, directions=agreement.directions[:, :count], focus=focus)

    @property
    def opens_gaps(self) -> bool:
        """Smoothed features part at their classes; among eigenvectors, any small pocket does."""
        return self.source == "agreeing features"

    def encoded_width(self, recipe: Recipe) -> int:
        """How many of the signal's columns the encoder reads."""
        return communities.ENCODED_WIDTH if self.source == "communities" else recipe.signal_width

    def transform(self, known: Integers, shard: Shard, features: Tensor | None) -> Signal:
        parts = []
        if self.directions is not None and features is not None:
            parts.append(unit_rows(features @ as_tensor(self.directions, features), in_place=True))
        if self.structure:
            parts.append(self.structure.transform(known, shard))
        rows = parts[0] if len(parts) == 1 else unit_rows(torch.cat(parts, dim=1))
        return Signal(rows, as_tensor(self.focus, rows))


def _suffices(agreement: Agreement, n_clusters: int | None) -> bool:
    """With d directions, 2 ** d clusters can lie in corners of their own.

    A few columns never suffice: they cannot stand for all that the edges show.
    """
    count = n_clusters or USUAL_CLUSTERS
    needed = max(1, min(count - 1, math.ceil(math.log2(count)) + 1))
    return len(agreement.variances) >= MANY_COLUMNS and agreement.n_significant >= needed


def _widths(survey: Survey, recipe: Recipe) -> tuple[int, int]:
    """Of the signal, and of its part that the mixture sees."""
    focus_width = min(max(recipe.focus_width, 2 * (survey.n_clusters or 0)), MOST_WIDTH)
    return max(recipe.signal_width, focus_width), focus_width
