"""The runs behind the tables and figures of the VGCL paper."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from nodesure.arrays import Integers, Matrix
from nodesure.errors import InputError
from nodesure.graph import Graph
from nodesure.maths.measures import SURENESS_SIGN
from nodesure.methods.vgcl import model as vgcl
from nodesure.presets import VGCLSettings, vgcl_settings
from nodesure.progress import Progress
from nodesure.reading.datasets import load_labelled
from nodesure.reproduce.embedding_baselines import BASELINES, require_libraries
from nodesure.reproduce.runs import Request, Results, Run, chosen
from nodesure.reproduce.scoring import Probe, probe
from nodesure.runtime.device import resolve_device
from nodesure.trust.retention import retention_curve

DATASETS = ("cora", "citeseer", "pubmed")
MODELS = ("infonce", "infonce-decay", "vi-infonce", "vgcl")
METHODS = (*BASELINES, *MODELS)
PARTS = ("table1", "figure7")
PUBLISHED_RUNS = 20
SPLITS_PER_RUN = 5
CURVE_POINTS = 100
WEIGHT_DECAY = 1e-3
HYPERPRIOR_VARIANCES = (None, 100.0, 10.0, 1e-6)


def plan(request: Request) -> list[Run]:
    parts = chosen(request.parts, PARTS, "part")
    methods = chosen(request.methods, METHODS, "method")
    require_libraries(methods if "table1" in parts else [])
    runs: list[Run] = []
    for dataset in chosen(request.datasets, DATASETS, "data set"):
        graph, labels = load_labelled(dataset)
        if "table1" in parts:
            runs += _table_runs(dataset, graph, labels, methods, request)
        if "figure7" in parts and "vgcl" in methods and dataset == "cora":
            runs += _hyperprior_runs(dataset, graph, request)
    return runs


def model_settings(method: str, dataset: str, request: Request) -> VGCLSettings:
    settings = vgcl_settings(method.removesuffix("-decay"), dataset)
    if method.endswith("-decay"):
        settings = replace(settings, weight_decay=WEIGHT_DECAY)
    return replace(settings, **_changes(settings, request))


def _changes(settings: VGCLSettings, request: Request) -> dict[str, Any]:
    return {
        name: value
        for name, value in request.changes.items()
        if settings.is_bayesian or name != "samples"
    }


def _table_runs(
    dataset: str, graph: Graph, labels: Integers, methods: list[str], request: Request
) -> Iterator[Run]:
    device = resolve_device(request.device)
    for seed in range(request.runs or PUBLISHED_RUNS):
        for method in methods:
            run = partial(Run, "table1", dataset, method, seed)
            if method in BASELINES:
                seconds = BASELINES[method].seconds_per_node * graph.n_nodes
                yield run(partial(_score_baseline, method, graph, labels, seed), seconds)
                continue
            settings = model_settings(method, dataset, request)
            yield run(
                partial(_score_model, settings, graph, labels, seed, device),
                _expected_seconds(settings, graph.n_nodes),
                settings=asdict(settings),
                changes=_changes(settings, request),
            )


def _hyperprior_runs(dataset: str, graph: Graph, request: Request) -> Iterator[Run]:
    published = model_settings("vgcl", dataset, request)
    for variance in HYPERPRIOR_VARIANCES:
        settings = replace(published, deviation_hyperprior_variance=variance)
        compute = partial(_fit_first_layer, settings, graph, resolve_device(request.device))
        seconds = _expected_seconds(settings, graph.n_nodes)
        variant = "none" if variance is None else f"{variance:g}"
        yield Run(
            "figure7",
            dataset,
            "vgcl",
            0,
            compute,
            seconds,
            variant,
            asdict(settings),
            request.changes,
        )


def _expected_seconds(settings: VGCLSettings, n_nodes: int) -> float:
    batch = min(settings.batch_size, n_nodes)
    training = settings.epochs * settings.samples * (6e-9 * batch**2 + 5e-6 * n_nodes)
    sampling = 2 * settings.evaluation_samples * n_nodes * (2e-9 * batch + 5e-6)
    return training + sampling


def _features(graph: Graph) -> Matrix:
    if graph.features is None:
        raise InputError("This experiment needs a graph with node features.")
    return graph.features


def _probes(embeddings: Matrix, labels: Integers, seed: int) -> list[Probe]:
    first = seed * SPLITS_PER_RUN
    return [probe(embeddings, labels, split) for split in range(first, first + SPLITS_PER_RUN)]


def _accuracy(probes: list[Probe]) -> float:
    return 100 * float(np.mean([split.right.mean() for split in probes]))


def _score_baseline(
    method: str, graph: Graph, labels: Integers, seed: int, progress: Progress, _: Path
) -> Results:
    embeddings = BASELINES[method].embed(graph.adjacency, _features(graph), seed, progress)
    return {"accuracy": _accuracy(_probes(embeddings, labels, seed))}


def _score_model(
    settings: VGCLSettings,
    graph: Graph,
    labels: Integers,
    seed: int,
    device: torch.device,
    progress: Progress,
    checkpoint: Path,
) -> Results:
    inputs = graph.adjacency, _features(graph)
    model = vgcl.fit(
        *inputs, settings, seed=seed, device=device, progress=progress, checkpoint=checkpoint
    )
    measure = partial(
        vgcl.transform, model, *inputs, all_measures=True, device=device, progress=progress
    )
    output = measure()
    outputs = {"fixed": output}
    if settings.is_bayesian:
        outputs = {"fixed": measure(weight_uncertainty=False), "drawn": output}

    probes = _probes(output.embeddings, labels, seed)
    results = {"accuracy": _accuracy(probes), "losses": model.losses}
    for weights, measured in outputs.items():
        for name, values in measured.measures.items():
            sureness = [SURENESS_SIGN[name] * values[split.test] for split in probes]
            results |= _retention(f"{name}.{weights}", probes, sureness)
    degrees = np.diff(graph.adjacency.indptr)
    results |= _retention("degree", probes, [degrees[split.test] for split in probes])
    results |= _retention("classifier", probes, [split.confidence for split in probes])
    if seed == 0:  # the figures show the first run
        results |= {"embeddings": output.embeddings, "labels": labels, **_first_layer(model)}
    return results


def _retention(name: str, probes: list[Probe], sureness: list[np.ndarray]) -> Results:
    pairs = zip(probes, sureness, strict=True)
    curve = 100 * np.mean([retention_curve(split.right, score) for split, score in pairs], axis=0)
    kept = np.ceil(np.arange(1, CURVE_POINTS + 1) * len(curve) / CURVE_POINTS).astype(int)
    return {f"area.{name}": curve.mean(), f"curve.{name}": curve[kept - 1]}


def _fit_first_layer(
    settings: VGCLSettings, graph: Graph, device: torch.device, progress: Progress, checkpoint: Path
) -> Results:
    inputs = graph.adjacency, _features(graph)
    model = vgcl.fit(*inputs, settings, device=device, progress=progress, checkpoint=checkpoint)
    return _first_layer(model)


def _first_layer(model: vgcl.VGCLModel) -> Results:
    if not model.settings.is_bayesian:
        return {}
    return {
        "weight_means": model.weights["encoder.first.mean"],
        "weight_deviations": np.logaddexp(0, model.weights["encoder.first.raw_deviation"]),
    }
