"""The default method without each of its stages: by a value in the recipe, or by a patch."""

from contextlib import ExitStack, contextmanager
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import scipy.sparse as sp

import nodesure
from benchmarks.measures import dataset, result_figures
from benchmarks.planted import planted
from benchmarks.tables import kept, print_table
from benchmarks.tree_quality import best_ari
from nodesure.api import run_fit
from nodesure.clusters.draws import Draws
from nodesure.clusters.partition import Settled
from nodesure.clusters.sampler import Sampler
from nodesure.config import Settings
from nodesure.embedding.signal import Signal
from nodesure.methods import default, signals
from nodesure.methods.job import Job
from nodesure.recipe import Recipe
from nodesure.runtime.run import Run
from nodesure.trust import confidence

TOLD = ("cora", "amazon_photo", "blogcatalog", "flickr")
UNTOLD = ("cora:edges", "email_eu_core", "news5a", "digits", "bladder", "cora", "wiki")


def _louvain_alone(_, draws, *__):
    """With no mixtures to choose the first level, Louvain's broader draws stand in for them."""
    chosen = np.r_[: draws.n_louvain, : Recipe.mixture_draws]
    votes = draws.votes[chosen] * np.where(np.arange(len(chosen)) < draws.n_louvain, 1, 1e-6)
    return replace(draws, partitions=draws.partitions[chosen], votes=votes.astype(np.float32))


def _codes_alone(_, job, ground, share):
    recipe, draws = job.settings.recipe, ground.draws
    codes = draws.codes(recipe.structure_width, job.run.random(signals.STRUCTURE))
    signal = Signal.of_structure(codes[draws.atoms] * (ground.islands >= 0)[:, None], share, recipe)
    if draws.n_louvain == len(draws.votes):
        draws = _louvain_alone(None, draws)
    return ground._replace(draws=draws, points=np.c_[ground.points, codes * share**0.5]), signal, []


def _only_listening(sweep, sampler, model, *_):
    return sweep(sampler, model, is_fixed=True)


def _starts(_, settled, shard):
    return shard.joined(settled.options[:, 0]).cpu().numpy()


def _without_own_features(nodes, job, latent, _, pattern):
    return nodes(job, latent, None, pattern)


def _without_draws(graded, hierarchy, *others):
    return graded(replace(hierarchy, draws=None), *others)


# The recipe's changed values, and then patches: an owner, the name of its function, and a stand-in
# whose first argument is that function.
VARIANTS = {
    "default": ({},),
    "no near neighbours among the ties": ({"feature_neighbours": 0},),
    "no mixture draws": ({}, (Draws, "with_mixtures", _louvain_alone)),
    "no bare-edge draws": ({"bare_period": 1},),
    "no eigenvectors": ({}, (default, "with_structure", _codes_alone)),
    "no distinctness in the level's merit": ({"distinctness_power": 0.0},),
    "no test against chance": ({"chance_share": 0.0},),
    "no test against a continuum": ({"geometric_factor": 1e20},),
    "no settling": ({}, (Sampler, "sweep", _only_listening), (Settled, "likeliest", _starts)),
    "no discriminant": ({}, (Job, "nodes", _without_own_features)),
    "no draws' agreement in confidence": ({}, (confidence, "_graded", _without_draws)),
    "no smoothing": ({"feature_reach": 0.0, "structure_reach": 0.0},),
    "no company in the embedding": ({"company_share": 0.0},),
}


@contextmanager
def _patched(owner, name, stand_in):
    original = getattr(owner, name)
    with patch.object(owner, name, lambda *arguments: stand_in(original, *arguments)):
        yield


def fit_without(variant, graph, clusters=None):
    values, *patches = VARIANTS[variant]
    settings = Settings(clusters, recipe=Recipe(**values))
    with ExitStack() as stack:
        for each in patches:
            stack.enter_context(_patched(*each))
        return run_fit(graph, None, settings, Run(settings.seed))


def _torus(side=40):
    ring = sp.eye_array(side, k=1) + sp.eye_array(side, k=1 - side)
    return nodesure.read_graph(sp.csr_array(sp.kronsum(ring, ring)))


MADE_UP = {
    "Random (1)": lambda: nodesure.read_graph(planted([1500], degree=10)[0]),
    "Torus (1)": _torus,
    "Cloud (1)": lambda: nodesure.read_graph(np.random.default_rng(0).random((1500, 3)), knn=10),
    "Faint (5)": lambda: nodesure.read_graph(planted([400] * 5, inside=0.35)[0]),
}


@kept()
def told_figures(variant, name):
    graph, labels, n_classes = dataset(name)
    figures = result_figures(fit_without(variant, graph, n_classes), labels, splits=1)
    return [figures[key] for key in ("nmi", "confidence", "probe")]


@kept()
def untold_ari(variant, name):
    graph, labels, _ = dataset(name)
    return best_ari(labels, [fit_without(variant, graph).nodes["cluster"].to_numpy()])


@kept()
def clusters_found(variant, name):
    return len(fit_without(variant, MADE_UP[name]()).clusters)


def ablation():
    def row(variant):
        told = np.mean([told_figures(variant, name) for name in TOLD], axis=0)
        untold = np.mean([untold_ari(variant, name) for name in UNTOLD])
        return variant, *told, untold, *(clusters_found(variant, name) for name in MADE_UP)

    header = ("Variant", "NMI", "Error AUROC", "Probe", "ARI, no number given", *MADE_UP)
    title = "Ablation: means, then the clusters found in made-up graphs (and the true number)"
    print_table(title, header, map(row, VARIANTS))
