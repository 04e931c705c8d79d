"""The default method: ties, draws, a tree, its first level, and probabilities."""

from dataclasses import dataclass
from typing import Any, Self

from nodesure.clusters.hierarchy import Hierarchy
from nodesure.embedding.embedder import side_by_side
from nodesure.embedding.known_rows import KnownRows
from nodesure.embedding.pattern import Pattern
from nodesure.embedding.reduction import Reduction
from nodesure.embedding.signal import Signal, latent_of
from nodesure.methods.findings import Embedder
from nodesure.methods.job import Findings, Job
from nodesure.methods.signals import (
    fit_agreement,
    fit_pattern,
    fit_reduction,
    patterned,
    reduced,
    smoothed,
    surveyed,
    tested_directions,
    with_structure,
)


@dataclass(frozen=True, eq=False)
class Default:
    reduction: Reduction | None
    signals: tuple[Signal, ...]  # of the features, of the structure, or of both
    hierarchy: Hierarchy
    embedder: Embedder
    evidence: dict[str, Any]
    pattern: Pattern | None = None

    @classmethod
    def fit_transform(cls, job: Job) -> tuple[Self, Findings]:
        recipe = job.settings.recipe
        pattern = fit_pattern(job)  # first, while little else is in memory
        reduction = fit_reduction(job)
        features = reduced(reduction, job)
        agreement = fit_agreement(job, features)
        share, n_agreeing = (agreement.share, agreement.n_significant) if agreement else (0.0, 0)
        signals = (
            [Signal.of_features(agreement, job.shard.n_nodes, recipe)]
            if agreement and share
            else []
        )
        parts = smoothed(signals, job, features)
        # A tie between features is as sure as both its ends are.
        say = share * agreement.clarity**2 if agreement else 0.0
        kind, pattern_say = (pattern.kind, pattern.say) if pattern else (None, 0.0)
        evidence: dict[str, Any] = {
            "agreeing_directions": n_agreeing,
            "feature_share": share,
            "feature_say": say,
            "pattern": kind,
            "pattern_say": pattern_say,
        }

        ground = surveyed(job, parts, say, tested_directions(job, agreement, features), pattern)
        if (rest := (1 - share) * (1 - pattern_say)) >= recipe.least_share:
            ground, structure, evidence["eigenvalues"] = with_structure(job, ground, rest)
            signals.append(structure)
            parts += smoothed([structure], job, None)
        parts += patterned(pattern, job)
        if job.edges.relation_weights:
            evidence["relation_weights"] = job.edges.relation_weights

        nodes = job.nodes(latent_of(parts), features, kind)
        hierarchy = job.hierarchy(nodes, ground)
        del ground
        main, placement = job.placed(hierarchy, nodes)
        del nodes
        spreads = pattern is None and rest < recipe.least_share
        embedder, embeddings = Embedder.fit_transform(
            job, hierarchy, main, side_by_side(job.shard, parts), features, n_agreeing, spreads
        )
        del features, main
        findings = embedder.findings(job, embeddings, placement)
        return cls(reduction, tuple(signals), hierarchy, embedder, evidence, pattern), findings

    def transform(self, job: Job) -> Findings:
        features = reduced(self.reduction, job)
        parts = smoothed(self.signals, job, features) + patterned(self.pattern, job)
        nodes = job.nodes(latent_of(parts), features, self.hierarchy.main.block_model.pattern)
        main, placement = job.placed(self.hierarchy, nodes)
        del nodes
        embeddings = self.embedder.transform(job, main, side_by_side(job.shard, parts), features)
        del features, main
        return self.embedder.findings(job, embeddings, placement)

    @property
    def rests_on_ids(self) -> bool:
        return not self.signals or isinstance(self.signals[0].source, KnownRows)
