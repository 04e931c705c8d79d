"""VGECLE or VaDE as a method of `fit`. Its own posterior gives the clusters and their chances."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch

from nodesure.arrays import Integers
from nodesure.clusters.hierarchy import Hierarchy
from nodesure.methods.job import Findings, Job
from nodesure.methods.published import TRAINING, hierarchy_of, nodes_of, one_spread
from nodesure.methods.vgecle import model as vgecle
from nodesure.presets import VGECLESettings


@dataclass(frozen=True, eq=False)
class Variational:
    model: vgecle.VGECLEModel
    occupied: Integers  # the components that won a node
    hierarchy: Hierarchy

    @classmethod
    def fit_transform(cls, job: Job, published: VGECLESettings) -> tuple[Self, Findings]:
        run, count = job.run, job.settings.clusters or 1
        model = run.fitted(
            TRAINING,
            vgecle.VGECLEModel,
            lambda _: vgecle.fit(
                job.graph, count, published, seed=run.seed, device=run.device, progress=run.progress
            ),
        )
        output = vgecle.transform(model, job.graph, device=run.device)
        occupied, clusters = np.unique(output.log_probabilities.argmax(axis=1), return_inverse=True)
        hierarchy = hierarchy_of(job._replace(given=clusters), nodes_of(job, output.embeddings))
        fitted = cls(model, occupied, hierarchy)
        return fitted, fitted._findings(job, output)

    def transform(self, job: Job) -> Findings:
        output = vgecle.transform(self.model, job.graph, job.known, device=job.run.device)
        return self._findings(job, output)

    @property
    def rests_on_ids(self) -> bool:
        return True

    @property
    def evidence(self) -> dict[str, Any]:
        return {}

    def _findings(self, job: Job, output: vgecle.VGECLEOutput) -> Findings:
        logs = output.log_probabilities[:, self.occupied]
        chances, options = torch.tensor(logs, device=job.run.device).exp_().sort(descending=True)
        job = job._replace(given=logs.argmax(axis=1))
        placed = job.placed(self.hierarchy, nodes_of(job, output.embeddings), (options, chances))
        return Findings(
            torch.from_numpy(output.embeddings), one_spread(output.spread), None, placed[1]
        )
