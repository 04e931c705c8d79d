"""The library's verbs: fit, audit and load."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from nodesure.arrays import Texts
from nodesure.config import DEFAULT_COVERAGE, Settings
from nodesure.errors import InputError
from nodesure.graph import Graph
from nodesure.labels.classifier import class_codes
from nodesure.pipeline import model as pipeline
from nodesure.pipeline.links import read_kept
from nodesure.pipeline.loading import read_model
from nodesure.progress import Progress
from nodesure.reading.assignments import read_assignments
from nodesure.reading.input_files import input_files
from nodesure.reading.label_copies import without_label_copies
from nodesure.reading.read import read_graph
from nodesure.record import Record
from nodesure.result import Result
from nodesure.runtime import checkpoints as saved_stages
from nodesure.runtime.run import Run
from nodesure.storage.result_folder import read_record


def fit(
    graph: Any,
    nodes: Any = None,
    *,
    clusters: int | None = None,
    labels: Any = None,
    seed: int = 0,
    method: str = "auto",
    preset: str | None = None,
    epochs: int | None = None,
    resolution: float = 1.0,
    min_cluster_size: int | None = None,
    coverage: float = DEFAULT_COVERAGE,
    match: Result | str | Path | None = None,
    same_nodes: bool | None = None,
    device: str = "auto",
    checkpoints: str | Path | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> Result:
    """An embedding, a cluster and a confidence for every node.

    `graph`, `nodes` and further keywords are those of `read_graph`; the others are the command
    line's options. A fit that is given a `checkpoints` folder resumes from it if interrupted.
    """
    settings = Settings(
        clusters, seed, method, preset, epochs, resolution, min_cluster_size, coverage
    )
    run, earlier = Run.on(device, seed, progress), take_match(match, same_nodes)
    read, known = take_labels(read_graph(graph, nodes, **reading), labels)
    if checkpoints:
        parent = Path(checkpoints).expanduser()
        run = replace(run, checkpoints=saved_stages.folder_for(parent, read, settings, None))
    result = run_fit(read, known, settings, run, earlier=earlier, same_nodes=same_nodes)
    if run.checkpoints:
        saved_stages.clear(run.checkpoints)
    return replace(result, inputs=input_files(graph, nodes, labels))


def audit(
    graph: Any,
    clustering: Any,
    nodes: Any = None,
    *,
    seed: int = 0,
    device: str = "auto",
    progress: Progress | None = None,
    **reading: Any,
) -> Result:
    """Confidence for clusters made elsewhere, which keep their names.

    `clustering` is a file or table with an id column, a Series or mapping by id, or an array.
    """
    settings, run = Settings(seed=seed), Run.on(device, seed, progress)
    read, given = take_clustering(read_graph(graph, nodes, **reading), clustering)
    result = run_fit(*take_labels(read, None), settings, run, given=given)
    return replace(result, inputs=input_files(graph, nodes, clustering))


def load(path: str | Path) -> Result:
    """A result that `fit`, `apply`, `audit` or `Result.save` wrote."""
    record = read_record(path)
    read_kept(record, Path(path).expanduser())
    return Result.of(record, read_model(path, record))


def take_match(match: Result | str | Path | None, same_nodes: bool | None) -> Record | None:
    if match is None and same_nodes is not None:
        raise InputError("--same-nodes and --other-nodes are about an earlier run. Add --match.")
    return match if match is None or isinstance(match, Result) else read_record(match)


def take_labels(graph: Graph, labels: Any) -> tuple[Graph, Texts | None]:
    """The graph without its labels, and the labels: from `labels`, or from its label column."""
    values = graph.labels
    if labels is not None:
        found = read_assignments(labels, graph, are_labels=True)
        graph, values = graph.with_notes(*found.notes), found.values
    if values is None:
        return graph, None
    class_codes(values)
    return replace(without_label_copies(graph, values), labels=None), values


def take_clustering(graph: Graph, clustering: Any) -> tuple[Graph, Texts]:
    """A column that repeats the clustering would vouch for it, and is left out."""
    found = read_assignments(clustering, graph)
    return without_label_copies(graph.with_notes(*found.notes), found.values), found.values


def run_fit(
    graph: Graph,
    labels: Texts | None,
    settings: Settings,
    run: Run,
    given: Texts | None = None,
    earlier: Record | None = None,
    same_nodes: bool | None = None,
) -> Result:
    """`fit` or `audit` on what has been read."""
    return Result.of(*pipeline.fit(graph, settings, run, given, earlier, labels, same_nodes))
