"""The papers' models as methods of `fit`."""

from dataclasses import dataclass
from typing import Self

import torch

from nodesure.arrays import Floats, Matrix
from nodesure.features.known_rows import KnownRows
from nodesure.features.spectrum import Spectrum
from nodesure.maths.rows import as_array, as_tensor, unit_rows
from nodesure.pipeline import vgcl, vgecle
from nodesure.pipeline.assignment import Assignment, likeliest
from nodesure.pipeline.cluster_stage import assign_clusters, fit_clusters, nodes_of
from nodesure.pipeline.clustering import Clustering, Nodes
from nodesure.pipeline.encoder import SAMPLING, TRAINING
from nodesure.pipeline.job import FEATURES, Findings, Job
from nodesure.presets import VGCLSettings, VGECLESettings

Output = vgcl.VGCLOutput | vgecle.VGECLEOutput


@dataclass(frozen=True, eq=False)
class Contrastive:
    """VGCL, VI-InfoNCE or InfoNCE as published, with the default's mixture on its embedding."""

    structure: KnownRows | None
    model: vgcl.VGCLModel
    clustering: Clustering

    @classmethod
    def fit_transform(cls, job: Job, published: VGCLSettings) -> tuple[Self, Findings]:
        graph, shard, settings, run = job.graph, job.shard, job.settings, job.run
        structure = None
        if job.columns is None:
            structure = run.fitted(
                FEATURES,
                KnownRows,
                lambda random: Spectrum.fit(graph, shard, settings.clusters, random).vectors,
            )
        with run.timed(TRAINING):
            model = vgcl.fit(
                graph.adjacency,
                _inputs(job, structure),
                published,
                seed=run.seed,
                device=run.device,
                progress=run.progress,
                # It holds a generator's state, which suits only one kind of device.
                checkpoint=run.checkpoint(f"epochs {run.device.type}"),
            )
        output = cls._sampled(model, job, structure)
        clustering, assignment = fit_clusters(job, _nodes(output, job), settings.clusters)
        return cls(structure, model, clustering), _findings(output, output.cmds, assignment, job)

    def transform(self, job: Job) -> Findings:
        output = self._sampled(self.model, job, self.structure)
        assignment = assign_clusters(job, _nodes(output, job), self.clustering)
        return _findings(output, output.cmds, assignment, job)

    @staticmethod
    def _sampled(model: vgcl.VGCLModel, job: Job, structure: KnownRows | None) -> vgcl.VGCLOutput:
        with job.run.timed(SAMPLING):
            inputs, run = _inputs(job, structure), job.run
            return vgcl.transform(
                model, job.graph.adjacency, inputs, device=run.device, progress=run.progress
            )


@dataclass(frozen=True, eq=False)
class Variational:
    """VGECLE or VaDE as published. Its own posterior gives the clusters and their confidence."""

    model: vgecle.VGECLEModel
    clustering: Clustering  # only for stability and novelty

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
        clustering, assignment = fit_clusters(job, _nodes(output, job), count)
        return cls(model, clustering), cls._by_own_posterior(output, assignment, job)

    def transform(self, job: Job) -> Findings:
        output = vgecle.transform(self.model, job.graph, job.known, device=job.run.device)
        assignment = assign_clusters(job, _nodes(output, job), self.clustering)
        return self._by_own_posterior(output, assignment, job)

    @staticmethod
    def _by_own_posterior(
        output: vgecle.VGECLEOutput, assignment: Assignment, job: Job
    ) -> Findings:
        posterior = as_tensor(output.log_probabilities, assignment.clusters).exp()
        probabilities, candidates = likeliest(posterior)
        own = assignment._replace(
            confidence=probabilities[:, 0], candidates=candidates, probabilities=probabilities
        )
        return _findings(output, None, own, job)


def _inputs(job: Job, structure: KnownRows | None) -> Matrix:
    if job.columns:
        return job.columns.matrix
    assert structure is not None
    return as_array(structure.transform(job.known, job.shard))


def _nodes(output: Output, job: Job) -> Nodes:
    """VGECLE's own posterior has decided its clusters already."""
    nodes = nodes_of(job, unit_rows(torch.tensor(output.embeddings, device=job.run.device)))
    if isinstance(output, vgcl.VGCLOutput):
        return nodes
    return nodes._replace(given=as_tensor(output.log_probabilities, nodes.latent).argmax(dim=1))


def _findings(output: Output, cmds: Floats | None, assignment: Assignment, job: Job) -> Findings:
    spread = torch.from_numpy(output.spread).square().mean(dim=1).sqrt()
    blank = job.shard.degrees == 0
    if job.columns and cmds is not None:
        blank &= as_tensor(job.columns.missing, blank)
    scores = None if cmds is None else torch.from_numpy(cmds)
    return Findings(
        torch.from_numpy(output.embeddings), spread, scores, assignment, blank, True, {}
    )
