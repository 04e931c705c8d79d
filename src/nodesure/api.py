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
    """An embedding, a place in a tree of clusters, and a confidence for every node.

    Parameters
    ----------
    graph, nodes, **reading : as for `read_graph`.
    clusters : how many; left out, the number is chosen from the data.
    labels : classes for some nodes, as for `Result.classify`.
    seed : the same seed gives the same result.
    method, preset : "auto", or a paper's model and its settings for one of its data sets.
    epochs : the length of training of a paper's model; the default trains none.
    resolution : above 1 for more clusters, below for fewer.
    min_cluster_size : smaller clusters join others.
    coverage : how often a label set holds the true class.
    match : an earlier result or its folder, whose cluster numbers are kept.
    same_nodes : whether an id that `match` has is the same node; left out, the data decide.
    device : "auto", "cpu", "cuda" or "cuda:N".
    checkpoints : a folder from which an interrupted fit resumes.
    progress : a `Progress`, which is told how the work goes.

    Examples
    --------
    >>> import networkx as nx
    >>> result = fit(nx.karate_club_graph(), clusters=2)
    >>> result.nodes["cluster"].nunique(), len(result.embeddings)
    (2, 34)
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

    Parameters
    ----------
    graph, nodes, **reading : as for `read_graph`.
    clustering : a file or table with an id column, a Series or mapping by id, or an array.
    seed, device, progress : as for `fit`.

    Examples
    --------
    >>> import networkx as nx
    >>> club = nx.karate_club_graph()
    >>> audit(club, nx.get_node_attributes(club, "club")).clusters["cluster"].tolist()
    ['Mr. Hi', 'Officer']
    """
    settings, run = Settings(seed=seed), Run.on(device, seed, progress)
    read, given = take_clustering(read_graph(graph, nodes, **reading), clustering)
    result = run_fit(*take_labels(read, None), settings, run, given=given)
    return replace(result, inputs=input_files(graph, nodes, clustering))


def load(path: str | Path) -> Result:
    """A saved result, of this release or an earlier one.

    Parameters
    ----------
    path : a folder that a command or `Result.save` wrote.

    Examples
    --------
    >>> import networkx as nx
    >>> fit(nx.karate_club_graph()).save("club")
    >>> len(load("club").nodes)
    34
    """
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
