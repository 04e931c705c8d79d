"""The default pipeline and the papers' models, as recipes with one fit and one transform."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from nodesure.config import Settings
from nodesure.features.columns import EncodedColumns
from nodesure.features.reduction import Reduction
from nodesure.features.spectrum import Spectrum
from nodesure.graph import Graph, Matrix
from nodesure.maths.rows import Floats, as_array, as_tensor, by_chunks, unit_rows
from nodesure.maths.shard import Shard
from nodesure.pipeline import vgcl, vgecle
from nodesure.pipeline.assignment import Assignment, assign, likeliest
from nodesure.pipeline.clustering import Clustering, Nodes
from nodesure.pipeline.embedder import Embedded, Embedder
from nodesure.pipeline.evidence import folds_of
from nodesure.pipeline.run import Run
from nodesure.presets import VGCLSettings, VGECLESettings

CODE_WIDTH = 32
CODE_SHARE = 0.5
FEATURES, MIXTURE, TEACHERS = "Features", "Mixture", "Teachers"


class Job(NamedTuple):
    graph: Graph
    columns: EncodedColumns | None
    shard: Shard
    settings: Settings
    run: Run
    given: Tensor | None = None  # all nodes' clusters from elsewhere, -1 where there is none


class Findings(NamedTuple):
    """A rank's rows."""

    embeddings: Tensor
    spread: Tensor
    cmds: Tensor | None
    assignment: Assignment
    blank: Tensor  # nothing is known of the node that could place it
    has_structure: bool
    evidence: dict[str, Any]  # behind whatever adapted to this graph


@dataclass(frozen=True, eq=False)
class Joined:
    """The default: a VGCL encoder feeds a VGECLE mixture."""

    reduction: Reduction | None
    embedder: Embedder
    clustering: Clustering
    codes: Floats  # a direction per cluster, by which memberships enter the embedding

    @classmethod
    def fit_transform(cls, job: Job) -> tuple[Self, Findings]:
        graph, columns, shard, settings, run, _ = job
        reduction = None
        if columns:
            arguments = (columns.matrix, ~columns.missing, settings.recipe.reduced_width)
            reduction = run.fitted(
                FEATURES, Reduction, lambda random: Reduction.fit(*arguments, random, run.device)
            )
        features = _reduced(reduction, job)
        embedder, embedded = Embedder.fit_transform(graph, shard, features, settings, run)
        count = embedder.inputs.n_clusters
        clustering, assignment = _fit_clusters(job, embedded.latent, features, count)
        shape = (max(clustering.n_clusters, CODE_WIDTH), min(clustering.n_clusters, CODE_WIDTH))
        axes = torch.linalg.qr(torch.randn(shape, generator=run.generator("codes")))[0]
        codes = (
            np.eye(shape[1], dtype=np.float32) if shape[1] < CODE_WIDTH else unit_rows(axes).numpy()
        )
        joined = cls(reduction, embedder, clustering, run.ranks.from_first(codes))
        return joined, joined._findings(embedded, assignment)

    def transform(self, job: Job) -> Findings:
        features = _reduced(self.reduction, job)
        embedded = self.embedder.transform(
            job.graph, job.shard, features, job.settings.recipe, job.run
        )
        return self._findings(embedded, _assign(self.clustering, job, embedded.latent, features))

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
        blank = ~latent.any(dim=1)
        evidence = {"signal": inputs.source, "reach": round(inputs.reach, 3), **inputs.evidence}
        return Findings(embeddings, spread, cmds, assignment, blank, inputs.has_structure, evidence)


@dataclass(frozen=True, eq=False)
class Contrastive:
    """VGCL, VI-InfoNCE or InfoNCE as published, with the default's mixture on its embedding."""

    spectrum: Spectrum | None
    model: vgcl.VGCLModel
    clustering: Clustering

    @classmethod
    def fit_transform(cls, job: Job, published: VGCLSettings) -> tuple[Self, Findings]:
        graph, columns, shard, settings, run, _ = job
        spectrum = None
        if columns is None:
            spectrum = run.fitted(
                FEATURES,
                Spectrum,
                lambda random: Spectrum.fit(graph, shard, settings.clusters, random),
            )
        with run.timed("Training"):
            model = vgcl.fit(
                graph.adjacency,
                _published_inputs(job, spectrum),
                published,
                seed=run.seed,
                device=run.device,
                progress=run.progress,
                checkpoint=run.checkpoint("epochs"),
            )
        output = cls._sampled(model, job, spectrum)
        clustering, assignment = _fit_clusters(job, _latent(output, job), None, settings.clusters)
        return cls(spectrum, model, clustering), _published_findings(
            output, output.cmds, assignment, job
        )

    def transform(self, job: Job) -> Findings:
        output = self._sampled(self.model, job, self.spectrum)
        assignment = _assign(self.clustering, job, _latent(output, job), None)
        return _published_findings(output, output.cmds, assignment, job)

    @staticmethod
    def _sampled(model: vgcl.VGCLModel, job: Job, spectrum: Spectrum | None) -> vgcl.VGCLOutput:
        with job.run.timed("Sampling"):
            inputs, run = _published_inputs(job, spectrum), job.run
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
            "Training",
            vgecle.VGECLEModel,
            lambda _: vgecle.fit(
                job.graph, count, published, seed=run.seed, device=run.device, progress=run.progress
            ),
        )
        output = vgecle.transform(model, job.graph, device=run.device)
        clustering, _ = _fit_clusters(
            _with_clusters(job, output), _latent(output, job), None, count
        )
        variational = cls(model, clustering)
        return variational, variational.transform(job)

    def transform(self, job: Job) -> Findings:
        output = vgecle.transform(self.model, job.graph, device=job.run.device)
        assignment = _assign(
            self.clustering, _with_clusters(job, output), _latent(output, job), None
        )
        posterior = as_tensor(output.log_probabilities, assignment.clusters).exp()
        probabilities, candidates = likeliest(posterior)
        own = assignment._replace(
            confidence=probabilities[:, 0], candidates=candidates, probabilities=probabilities
        )
        return _published_findings(output, None, own, job)


Method = Joined | Contrastive | Variational
Output = vgcl.VGCLOutput | vgecle.VGECLEOutput


def fit_transform(job: Job) -> tuple[Method, Findings]:
    published = job.settings.published()
    if isinstance(published, VGCLSettings):
        return Contrastive.fit_transform(job, published)
    if isinstance(published, VGECLESettings):
        return Variational.fit_transform(job, published)
    return Joined.fit_transform(job)


def _reduced(reduction: Reduction | None, job: Job) -> Tensor | None:
    if reduction is None or job.columns is None:
        return None
    with job.run.timed(FEATURES):
        span = job.shard.span
        matrix = job.columns.matrix if job.run.ranks.size == 1 else job.columns.matrix[span]
        return reduction.transform(matrix, ~job.columns.missing[span], job.run.device)


def _nodes(job: Job, latent: Tensor, features: Tensor | None) -> Nodes:
    if features is None:
        return Nodes(job.shard, latent, None, job.given)
    folds = folds_of(job.graph.ids[job.shard.span], job.run.device)
    return Nodes(job.shard, latent, (features, folds), job.given)


def _fit_clusters(
    job: Job, latent: Tensor, features: Tensor | None, count: int | None
) -> tuple[Clustering, Assignment]:
    nodes, settings = _nodes(job, latent, features), job.settings
    clustering = job.run.fitted(
        MIXTURE, Clustering, lambda random: Clustering.fit(nodes, count, settings, random)
    )
    while True:
        assignment = _assign(clustering, job, latent, features)
        sizes = torch.bincount(assignment.clusters, minlength=clustering.n_clusters)
        sizes = as_array(job.run.ranks.total(sizes))
        kept = sizes >= min(settings.smallest_cluster(job.shard.n_nodes), sizes.max())
        if kept.all() or job.given is not None:
            return clustering, assignment
        clustering = clustering.only(kept)


def _assign(
    clustering: Clustering, job: Job, latent: Tensor, features: Tensor | None
) -> Assignment:
    with job.run.timed(TEACHERS):
        nodes, generator = _nodes(job, latent, features), job.run.generator(TEACHERS)
        return assign(clustering, nodes, generator, keep_all=job.settings.clusters is not None)


def _published_inputs(job: Job, spectrum: Spectrum | None) -> Matrix:
    if job.columns:
        return job.columns.matrix
    assert spectrum is not None
    return as_array(spectrum.transform(job.graph, job.shard))


def _latent(output: Output, job: Job) -> Tensor:
    return unit_rows(torch.tensor(output.embeddings, device=job.run.device))


def _with_clusters(job: Job, output: vgecle.VGECLEOutput) -> Job:
    return job._replace(
        given=torch.tensor(output.log_probabilities, device=job.run.device).argmax(1)
    )


def _published_findings(
    output: Output, cmds: Floats | None, assignment: Assignment, job: Job
) -> Findings:
    spread = torch.from_numpy(output.spread).square().mean(dim=1).sqrt()
    blank = job.shard.degrees == 0
    if job.columns and cmds is not None:
        blank &= as_tensor(job.columns.missing, blank)
    scores = None if cmds is None else torch.from_numpy(cmds)
    return Findings(
        torch.from_numpy(output.embeddings), spread, scores, assignment, blank, True, {}
    )


def rests_on_ids(method: Method) -> bool:
    """Whether the model can place a node only through the nodes that it was fitted on."""
    if isinstance(method, Joined):
        return method.embedder.inputs.spectrum is not None
    return isinstance(method, Variational) or method.spectrum is not None
