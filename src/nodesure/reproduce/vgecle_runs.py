"""The runs behind the tables and the figure of the VGECLE paper."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from nodesure.arrays import Integers
from nodesure.errors import InputError, TrainingError
from nodesure.graph import Graph
from nodesure.methods.vgecle import model as vgecle
from nodesure.presets import VGECLESettings, vgecle_settings
from nodesure.progress import Progress
from nodesure.reading.datasets import load_labelled
from nodesure.reproduce.clustering_baselines import DEEP, SHALLOW, k_means
from nodesure.reproduce.runs import Request, Results, Run, chosen
from nodesure.reproduce.scoring import clustering_scores, largest_class_share
from nodesure.reproduce.signal import with_signal_to_noise
from nodesure.runtime.device import resolve_device

DATASETS = ("cora", "blogcatalog", "flickr")
STUDIED_DATASET = "blogcatalog"  # the one in Table 3 and Figure 2
COMPARED = (*SHALLOW, *DEEP, "vade", "vgecle")
METHODS = (*COMPARED, "vgecle-literal")
PARTS = ("table2", "table3", "figure2")
PUBLISHED_RUNS = 10
RATIOS = (0.4, 0.5, 0.6, 0.8, 1.0)
SWEEPS: dict[str, tuple[float, ...]] = {
    "width": (5, 10, 20, 50, 100),
    "teacher_weight": (0, 1e-5, 1e-4, 1e-3, 1e-2),
}


class _Case(NamedTuple):
    part: str
    method: str
    variant: str = ""
    changes: tuple[tuple[str, Any], ...] = ()
    ratio: float | None = None


def plan(request: Request) -> list[Run]:
    parts = chosen(request.parts, PARTS, "part")
    methods = chosen(request.methods, METHODS, "method")
    if "samples" in request.changes:
        raise InputError("--samples counts draws of the weights, which only vgcl has.")
    device = resolve_device(request.device)
    runs = []
    for source in dict.fromkeys(request.datasets or DATASETS):
        graph, labels = load_labelled(source)
        vgecle.check_size(graph, int(labels.max()) + 1)
        dataset = Path(source).name
        cases = [case for case in _cases(dataset) if case.part in parts and case.method in methods]
        for case, seed in product(cases, range(request.runs or PUBLISHED_RUNS)):
            settings = _settings(case, dataset, request)
            is_deep = case.method not in SHALLOW
            epochs = settings.pretraining_epochs + settings.epochs if is_deep else 3
            run = Run(
                case.part,
                dataset,
                case.method,
                seed,
                partial(_score, case, settings, graph, labels, seed, device),
                expected_seconds=epochs * 1.9e-8 * graph.n_nodes**2,
                variant=case.variant,
                settings=asdict(settings) if is_deep else {},
                changes=request.changes if is_deep else {},
            )
            runs.append(run)
    return runs


def sweep_variant(name: str, value: float) -> str:
    return f"{name}={value:g}"


def _cases(dataset: str) -> Iterator[_Case]:
    yield from (_Case("table2", method) for method in METHODS)
    if dataset != STUDIED_DATASET:
        return
    for ratio, method in product(RATIOS, COMPARED):
        yield _Case("table3", method, f"{ratio:g}", ratio=ratio)
    for name, values in SWEEPS.items():
        for value in values:
            yield _Case("figure2", "vgecle", sweep_variant(name, value), ((name, value),))


def _settings(case: _Case, dataset: str, request: Request) -> VGECLESettings:
    # The paper gives Flickr2, which must come as a file, BlogCatalog's learning rate.
    preset = dataset if dataset in DATASETS else "blogcatalog"
    settings = vgecle_settings("vade" if case.method == "vade" else "vgecle", preset)
    if case.method == "vgecle-literal":
        settings = replace(settings, decoder="gaussian", teacher_weight=1e-4)
    return replace(settings, **request.changes, **dict(case.changes))


def _score(
    case: _Case,
    settings: VGECLESettings,
    graph: Graph,
    labels: Integers,
    seed: int,
    device: torch.device,
    progress: Progress,
    _: Path,
) -> Results:
    if case.ratio is not None:
        graph = with_signal_to_noise(graph, labels, case.ratio, seed)
    n_clusters, collapsed = int(labels.max()) + 1, False
    if case.method in SHALLOW:
        clusters = SHALLOW[case.method](graph.adjacency, n_clusters, seed)
    elif case.method in DEEP:
        codes = DEEP[case.method](graph.adjacency, settings, seed, progress)
        clusters = k_means(codes.numpy(), n_clusters, seed)
    else:
        try:
            model = vgecle.fit(
                graph, n_clusters, settings, seed=seed, device=device, progress=progress, retries=0
            )
            output = vgecle.transform(model, graph, device=device)
            clusters = output.log_probabilities.argmax(axis=1)
        except TrainingError:  # these settings' result, and scored as the one cluster that it is
            clusters, collapsed = np.zeros_like(labels), True
    scores = clustering_scores(labels, clusters)
    return {**scores, "collapsed": collapsed, "largest_class": largest_class_share(labels)}
