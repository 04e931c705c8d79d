"""The default method's signals, each as a stage of a job: features, pattern and structure."""

import numpy as np
import torch
from torch import Tensor

from nodesure.arrays import Floats
from nodesure.clusters.edges import ACROSS, FLOW
from nodesure.clusters.ground import Ground, View, survey
from nodesure.embedding.agreement import Agreement
from nodesure.embedding.pattern import Pattern, across, flow
from nodesure.embedding.reduction import Reduction
from nodesure.embedding.signal import Signal, Smoothed, latent_of
from nodesure.embedding.spectrum import Spectrum
from nodesure.maths.rows import as_array, as_tensor, unit_rows
from nodesure.methods.job import DRAWS, FEATURES, Job

SIGNAL, PATTERN, STRUCTURE = "Signal", "Pattern", "Structure"


def fit_reduction(job: Job) -> Reduction | None:
    columns, run, width = job.columns, job.run, job.settings.recipe.reduced_width
    if columns is None:
        return None

    def fit(generator: torch.Generator) -> Reduction:
        arguments = columns.matrix, ~columns.missing, width, generator, run.device
        return job.shard.by_first(lambda: Reduction.fit(*arguments))

    return run.fitted(FEATURES, Reduction, fit)


def reduced(reduction: Reduction | None, job: Job) -> Tensor | None:
    if reduction is None or job.columns is None:
        return None
    with job.run.timed(FEATURES):
        matrix, missing = job.shard.dealt(job.columns.matrix), job.shard.dealt(job.columns.missing)
        return reduction.transform(matrix, ~missing, job.run.device)


def fit_agreement(job: Job, features: Tensor | None) -> Agreement | None:
    if features is None or job.columns is None:
        return None
    n_values = job.shard.from_first(job.columns.values_per_row if job.graph.n_nodes else 0.0)
    arguments = job.shard, features, job.settings.recipe
    return job.run.fitted(
        SIGNAL, Agreement, lambda random: Agreement.fit(*arguments, random, n_values)
    )


def smoothed(
    signals: list[Signal] | tuple[Signal, ...], job: Job, features: Tensor | None
) -> list[Smoothed]:
    with job.run.timed(SIGNAL):
        return [signal.transform(job.shard, job.known, features) for signal in signals]


def tested_directions(job: Job, agreement: Agreement | None, features: Tensor | None) -> Floats:
    """The directions that may speak for a border: agreeing ones, and then principal axes.

    They are not smoothed, so they repeat no edge.
    """
    if agreement is None or features is None:
        return np.empty((job.graph.n_nodes, 0), np.float32)
    width = min(job.settings.recipe.tested_directions, features.shape[1])
    agreeing = agreement.directions[:, : min(agreement.n_significant, width)]
    basis = np.linalg.qr(np.c_[agreeing, np.eye(features.shape[1], width, dtype=np.float32)])[0]
    rows = features @ as_tensor(basis[:, :width], features)
    return as_array(job.shard.collected(rows))


def fit_pattern(job: Job) -> Pattern | None:
    """Nodes of several types link across by design, which is no news."""

    def fit() -> Pattern | None:
        edges, types, random = job.edges, job.graph.types, job.run.random(PATTERN)
        if types is not None and (types != types[0]).any():
            return None
        found = {ACROSS: across(edges.positive, random)}
        if edges.arcs is not None:
            found = {FLOW: flow(edges.positive, edges.net, random)} | found
        says = {kind: each.say for kind, each in found.items() if each}
        kind = max(says, key=says.__getitem__, default=ACROSS)
        directions = found[kind]
        if not directions or directions.say < job.settings.recipe.least_share:
            return None
        return Pattern.fit(kind, directions, job.links(kind))

    with job.run.timed(PATTERN):
        return job.shard.by_first(fit)


def patterned(pattern: Pattern | None, job: Job) -> list[Smoothed]:
    """Neighbours differ in a pattern, so it is not smoothed."""
    if pattern is None:
        return []
    shard = job.shard
    rows = pattern.transform(job.known, shard.span, shard.dealt(job.links(pattern.kind)))
    own = unit_rows(as_tensor(rows, shard.degrees))
    return [Smoothed(own, own.clone(), own.new_full(own.shape[1:], pattern.say**0.5))]


def surveyed(
    job: Job, parts: list[Smoothed], say: float, tested: Floats, pattern: Pattern | None
) -> Ground | None:
    with job.run.timed(DRAWS):
        latent = as_array(job.shard.collected(latent_of(parts))) if parts else tested
        if not job.graph.n_nodes:
            return None
        random, linking = job.run.random(DRAWS), None
        if pattern:
            directions = unit_rows(torch.from_numpy(pattern.rows)).numpy()
            linking = View(directions, pattern.say, pattern.blurred(random))
        return survey(job.edges, View(latent, say, tested), job.settings, random, linking)


def with_structure(
    job: Job, ground: Ground | None, share: float
) -> tuple[Ground | None, Signal, list[float]]:
    """Eigenvectors give more draws. Beside a code of all the draws, they are also a signal."""
    shard, recipe, run = job.shard, job.settings.recipe, job.run
    with run.timed(STRUCTURE):
        islands = shard.by_first(lambda: ground and ground.islands)
        random, width = run.random(STRUCTURE), recipe.structure_width
        codes = np.empty((0, width), np.float32)
        if ground:
            codes = ground.draws.codes(width, random)[ground.draws.atoms] * (islands >= 0)[:, None]
        guess = shard.dealt(codes) if shard.n_nodes > 2 * recipe.most_atoms else None
        spectrum = Spectrum.fit(shard, islands, width, run.generator(STRUCTURE), guess)
        signal = None
        if ground:
            points = ground.ties.means(spectrum.vectors)

            def view(n_clusters: int) -> Floats:
                weights = spectrum.weights(n_clusters, recipe.eigenvalue_fall)
                return unit_rows(torch.from_numpy(points[:, : len(weights)] * weights)).numpy()

            rows = np.c_[spectrum.vectors, codes]
            if (against := job.edges.against) is not None:  # those with enemies only oppose them
                rows -= (against @ rows) * (islands < 0)[:, None]
            signal = Signal.of_structure(rows, share, recipe)
            draws = ground.draws.with_mixtures(view, share, recipe, random)
            leading = view(job.settings.clusters or 1) * share**0.5
            ground = ground._replace(draws=draws, points=np.c_[ground.points, leading])
        values = [round(float(value), 4) for value in spectrum.values]
        return ground, shard.by_first(lambda: signal), values
