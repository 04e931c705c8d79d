"""The default pipeline: a VGCL encoder feeds a VGECLE mixture."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from nodesure.arrays import Floats
from nodesure.config import Recipe
from nodesure.features.columns import EncodedColumns
from nodesure.features.reduction import Reduction
from nodesure.maths.rows import as_tensor, by_chunks, is_filled, unit_rows
from nodesure.pipeline.assignment import Assignment
from nodesure.pipeline.cluster_stage import assign_clusters, fit_clusters, nodes_of
from nodesure.pipeline.clustering import Clustering
from nodesure.pipeline.embedder import Embedded, Embedder
from nodesure.pipeline.job import FEATURES, Findings, Job
from nodesure.pipeline.run import Run

CODE_WIDTH = 32
CODE_SHARE = 0.5


@dataclass(frozen=True, eq=False)
class Joined:
    reduction: Reduction | None
    embedder: Embedder
    clustering: Clustering
    codes: Floats  # a direction per cluster, by which memberships enter the embedding

    @classmethod
    def fit_transform(cls, job: Job) -> tuple[Self, Findings]:
        run = job.run
        reduction = _fit_reduction(job.columns, job.settings.recipe, run) if job.columns else None
        features = _reduced(reduction, job)
        embedder, embedded = Embedder.fit_transform(job, features)
        nodes = nodes_of(job, embedded.latent, features, embedder.inputs.opens_gaps)
        clustering, assignment = fit_clusters(job, nodes, embedder.inputs.survey.n_clusters)
        codes = run.ranks.from_first(_codes(clustering.n_clusters, run.generator("Codes")))
        joined = cls(reduction, embedder, clustering, codes)
        return joined, joined._findings(embedded, assignment)

    def transform(self, job: Job) -> Findings:
        features = _reduced(self.reduction, job)
        embedded = self.embedder.transform(job, features)
        nodes = nodes_of(job, embedded.latent, features)
        return self._findings(embedded, assign_clusters(job, nodes, self.clustering))

    def _findings(self, embedded: Embedded, assignment: Assignment) -> Findings:
        parts, latent, spread, cmds = embedded
        codes, inputs = as_tensor(self.codes, latent), self.embedder.inputs

        def embedding(rows: slice) -> Tensor:
            code = assignment.probabilities[rows, None] @ codes[assignment.candidates[rows]]
            blocks = [share * unit_rows(part[rows]) for share, part in parts]
            return unit_rows(torch.cat([*blocks, CODE_SHARE * code[:, 0]], dim=1))

        embeddings = by_chunks(embedding, len(latent), 512, latent.device)
        # The spread is the encoder's, whose block is this share of the embedding's length.
        spread = spread / sum(share**2 for share, _ in [*parts, (CODE_SHARE, codes)]) ** 0.5
        blank = ~is_filled(latent)
        evidence = {
            "signal": inputs.source,
            "reach": round(inputs.reach, 3),
            **inputs.survey.evidence,
        }
        return Findings(
            embeddings, spread, cmds, assignment, blank, inputs.survey.has_structure, evidence
        )


def _fit_reduction(columns: EncodedColumns, recipe: Recipe, run: Run) -> Reduction:
    def fit(generator: torch.Generator) -> Reduction:
        arguments = columns.matrix, ~columns.missing, recipe.reduced_width, generator, run.device
        return run.ranks.by_first(lambda: Reduction.fit(*arguments))

    return run.fitted(FEATURES, Reduction, fit)


def _reduced(reduction: Reduction | None, job: Job) -> Tensor | None:
    if reduction is None or job.columns is None:
        return None
    with job.run.timed(FEATURES):
        matrix, missing = job.shard.dealt(job.columns.matrix), job.shard.dealt(job.columns.missing)
        return reduction.transform(matrix, ~missing, job.run.device)


def _codes(n_clusters: int, generator: torch.Generator) -> Floats:
    """An axis for each cluster, or a random direction where there are too many."""
    if n_clusters <= CODE_WIDTH:
        return np.eye(n_clusters, dtype=np.float32)
    return unit_rows(torch.randn(n_clusters, CODE_WIDTH, generator=generator)).numpy()
