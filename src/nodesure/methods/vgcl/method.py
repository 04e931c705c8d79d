"""VGCL, VI-InfoNCE or InfoNCE as a method of `fit`."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from scipy.sparse.csgraph import connected_components

from nodesure.arrays import Matrix
from nodesure.clusters.hierarchy import Hierarchy
from nodesure.clusters.partition import Nodes
from nodesure.embedding.known_rows import KnownRows
from nodesure.embedding.spectrum import Spectrum
from nodesure.maths.rows import as_array
from nodesure.methods.job import FEATURES, Findings, Job
from nodesure.methods.published import SAMPLING, TRAINING, hierarchy_of, nodes_of, one_spread
from nodesure.methods.vgcl import model as vgcl
from nodesure.presets import VGCLSettings

INPUT_WIDTH = 64  # eigenvectors, where there are no features


@dataclass(frozen=True, eq=False)
class Contrastive:
    structure: KnownRows | None
    model: vgcl.VGCLModel
    hierarchy: Hierarchy

    @classmethod
    def fit_transform(cls, job: Job, published: VGCLSettings) -> tuple[Self, Findings]:
        run, structure = job.run, None
        if job.columns is None:
            structure = run.fitted(FEATURES, KnownRows, lambda random: _eigenvectors(job, random))
        with run.timed(TRAINING):
            model = vgcl.fit(
                job.graph.adjacency,
                _inputs(job, structure),
                published,
                seed=run.seed,
                device=run.device,
                progress=run.progress,
                # It holds a generator's state, which suits only one kind of device.
                checkpoint=run.checkpoint(f"epochs {run.device.type}"),
            )
        output, nodes = _sampled(model, job, structure)
        fitted = cls(structure, model, hierarchy_of(job, nodes))
        return fitted, fitted._findings(job, output, nodes)

    def transform(self, job: Job) -> Findings:
        return self._findings(job, *_sampled(self.model, job, self.structure))

    @property
    def rests_on_ids(self) -> bool:
        return self.structure is not None

    @property
    def evidence(self) -> dict[str, Any]:
        return {}

    def _findings(self, job: Job, output: vgcl.VGCLOutput, nodes: Nodes) -> Findings:
        embeddings, cmds = torch.from_numpy(output.embeddings), torch.from_numpy(output.cmds)
        return Findings(
            embeddings, one_spread(output.spread), cmds, job.placed(self.hierarchy, nodes)[1]
        )


def _eigenvectors(job: Job, generator: torch.Generator) -> KnownRows:
    islands = connected_components(job.edges, directed=False)[1]
    spectrum = Spectrum.fit(job.shard, islands, INPUT_WIDTH, generator)
    return KnownRows(spectrum.vectors.astype(np.float16))


def _inputs(job: Job, structure: KnownRows | None) -> Matrix:
    if job.columns:
        return job.columns.matrix
    assert structure is not None
    return as_array(structure.transform(job.known, job.shard))


def _sampled(
    model: vgcl.VGCLModel, job: Job, structure: KnownRows | None
) -> tuple[vgcl.VGCLOutput, Nodes]:
    with job.run.timed(SAMPLING):
        inputs, run = _inputs(job, structure), job.run
        output = vgcl.transform(
            model, job.graph.adjacency, inputs, device=run.device, progress=run.progress
        )
    return output, nodes_of(job, output.embeddings, ~job.columns.missing if job.columns else False)
