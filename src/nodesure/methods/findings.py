"""The default method's last step: from its tree and signals to every node's findings."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from nodesure.arrays import Groups
from nodesure.clusters.hierarchy import Hierarchy
from nodesure.clusters.partition import Settled
from nodesure.embedding.company import KnownCompany, PredictedCompany, Signals
from nodesure.embedding.embedder import Inputs, Layout, Parts
from nodesure.embedding.standard_roles import StandardRoles
from nodesure.maths.rows import as_array, as_tensor
from nodesure.methods.job import Findings, Job
from nodesure.preprocessing.roles import roles_of
from nodesure.record import Placement
from nodesure.runtime.heap import release_memory
from nodesure.trust.cmds import Classifiers, variances

EMBEDDING, UNCERTAINTY = "Embedding", "Uncertainty"
SAMPLE_SIZE = 8192
LEAST_PREDICTED = 16  # columns, and one more for every two of the signal


@dataclass(frozen=True, eq=False)
class Embedder:
    roles: StandardRoles
    layout: Layout
    company: KnownCompany | PredictedCompany
    classifiers: Classifiers

    @classmethod
    def fit_transform(
        cls,
        job: Job,
        hierarchy: Hierarchy,
        main: Settled,
        signals: Signals,
        features: Tensor | None,
        n_agreeing: int,
        spreads_features: bool,
    ) -> tuple[Self, Tensor]:
        shard, run, recipe = job.shard, job.run, job.settings.recipe
        draws, groups = hierarchy.draws, hierarchy.node_clusters
        assert draws is not None and groups is not None
        if job.settings.epochs:
            run.progress.notice("The default method trains no network, so --epochs has no effect.")
        with run.timed(EMBEDDING):
            generator = run.generator(EMBEDDING)
            atoms = np.where(groups >= 0, draws.atoms, -1)
            sample = _sample(atoms, generator).to(shard.device)
            roles = shard.by_first(lambda: StandardRoles.fit(roles_of(job.graph)))
            inputs = _inputs(job, roles, signals, features, main)
            is_unshared = n_agreeing < recipe.few_directions
            arguments = is_unshared, spreads_features, hierarchy.n_clusters, generator
            layout = Layout.fit(inputs, *arguments)
            company: KnownCompany | PredictedCompany
            if not is_unshared:
                width = min(layout.part_width, LEAST_PREDICTED + signals.own.shape[1] // 2)
                company = shard.from_first(
                    PredictedCompany.fit(
                        signals,
                        draws.members,
                        atoms,
                        sample,
                        width,
                        recipe.company_ridge,
                        generator,
                    )
                )
            else:
                company = shard.by_first(
                    lambda: KnownCompany.fit(draws.members, atoms, layout.part_width, generator)
                )
            parts = Parts.of(inputs, layout, company, recipe)
            del inputs, signals
            release_memory()
            embeddings = parts.joined()
            del parts
        with run.timed(UNCERTAINTY):
            rows, chosen = shard.gather(embeddings, sample), as_array(sample)
            classifiers = shard.by_first(
                lambda: Classifiers.fit(rows, draws, atoms[chosen], groups[chosen], recipe)
            )
        return cls(roles, layout, company, classifiers), embeddings

    def transform(
        self,
        job: Job,
        main: Settled,
        signals: Signals,
        features: Tensor | None,
    ) -> Tensor:
        with job.run.timed(EMBEDDING):
            inputs = _inputs(job, self.roles, signals, features, main)
            parts = Parts.of(inputs, self.layout, self.company, job.settings.recipe)
            del inputs, signals
            release_memory()
            return parts.joined()

    def findings(self, job: Job, embeddings: Tensor, placement: Placement | None) -> Findings:
        with job.run.timed(UNCERTAINTY):
            totals = variances(job.shard, embeddings)
            cmds = self.classifiers.cmds(embeddings, totals, job.settings.recipe)
        return Findings(embeddings, (totals / embeddings.shape[1]).sqrt(), cmds, placement)


def _sample(atoms: Groups, generator: torch.Generator) -> Tensor:
    placed = torch.from_numpy(np.flatnonzero(atoms >= 0))
    return placed[torch.randperm(len(placed), generator=generator)[:SAMPLE_SIZE]]


def _inputs(
    job: Job, roles: StandardRoles, signals: Signals, features: Tensor | None, main: Settled
) -> Inputs:
    columns = job.shard.dealt(roles.transform(roles_of(job.graph), job.graph.n_nodes))
    return Inputs(signals, features, as_tensor(columns, signals.own), job.known, *main[:2])
