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
    is_binary: bool = False  # a bag of words, which the paper does not weigh

    @classmethod
    def fit_transform(cls, job: Job, published: VGCLSettings) -> tuple[Self, Findings]:
        run, structure, is_binary = job.run, None, _is_binary(job)
        if job.columns is None:
            structure = run.fitted(FEATURES, KnownRows, lambda random: _eigenvectors(job, random))
        with run.timed(TRAINING):
            model = vgcl.fit(
                job.graph.adjacency,
                _inputs(job, structure, is_binary),
                published,
                seed=run.seed,
                device=run.device,
                progress=run.progress,
                # It holds a generator's state, which suits only one kind of device.
                checkpoint=run.checkpoint(f"epochs {run.device.type}"),
            )
        output, nodes = _sampled(model, job, structure, is_binary)
        fitted = cls(structure, model, hierarchy_of(job, nodes), is_binary)
        return fitted, fitted._findings(job, output, nodes)

    def transform(self, job: Job) -> Findings:
        return self._findings(job, *_sampled(self.model, job, self.structure, self.is_binary))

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
    islands = connected_components(job.edges.positive, directed=False)[1]
    spectrum = Spectrum.fit(job.shard, islands, INPUT_WIDTH, generator)
    return KnownRows(spectrum.vectors.astype(np.float16))


def _is_binary(job: Job) -> bool:
    features = job.graph.features
    if job.columns is None or features is None or job.graph.table is not None:
        return False
    values = features if isinstance(features, np.ndarray) else features.data
    # Columns that were centred no longer show which entries were ones.
    return bool(((values == 0) | (values == 1)).all() and job.columns.matrix.min() >= 0)


def _inputs(job: Job, structure: KnownRows | None, is_binary: bool) -> Matrix:
    if job.columns:
        return (job.columns.matrix > 0).astype(np.float32) if is_binary else job.columns.matrix
    assert structure is not None
    return as_array(structure.transform(job.known, job.shard))


def _sampled(
    model: vgcl.VGCLModel, job: Job, structure: KnownRows | None, is_binary: bool
) -> tuple[vgcl.VGCLOutput, Nodes]:
    with job.run.timed(SAMPLING):
        inputs, run = _inputs(job, structure, is_binary), job.run
        output = vgcl.transform(
            model, job.graph.adjacency, inputs, device=run.device, progress=run.progress
        )
    return output, nodes_of(job, output.embeddings, ~job.columns.missing if job.columns else False)
