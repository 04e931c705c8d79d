"""`nodesure fit`, `apply` and `audit`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nodesure.cli.closing import save_and_close
from nodesure.cli.display import progress_display
from nodesure.cli.launch import leading, own_run
from nodesure.cli.options import CoverageOption, FolderArgument, ForceOption, OutOption
from nodesure.cli.reading import GraphArgument, ReadingOptions, with_reading_options
from nodesure.config import DEFAULT_COVERAGE, METHODS, Settings
from nodesure.reading.input_files import input_files

if TYPE_CHECKING:
    from nodesure.arrays import Texts
    from nodesure.graph import Graph
    from nodesure.record import Record

SeedOption = Annotated[int, typer.Option(help="The same seed gives the same result.")]
DeviceOption = Annotated[str, typer.Option(metavar="NAME", help="auto, cpu, cuda or cuda:N.")]
SameNodesOption = Annotated[
    bool | None,
    typer.Option(
        "--same-nodes/--other-nodes",
        help="Whether an id that the earlier run has is the same node. Left out, its features "
        "and edges decide.",
        show_default=False,
    ),
]


@with_reading_options
def fit(
    graph: GraphArgument,
    out: OutOption,
    reading: ReadingOptions,
    clusters: Annotated[
        int | None,
        typer.Option(metavar="K", help="How many. Left out, it is chosen from the data."),
    ] = None,
    labels: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="An id column and a class, for some nodes.")
    ] = None,
    coverage: CoverageOption = DEFAULT_COVERAGE,
    resolution: Annotated[
        float, typer.Option(help="Above 1 for more clusters, below for fewer.")
    ] = 1.0,
    min_cluster_size: Annotated[
        int | None, typer.Option(metavar="N", help="Smaller clusters join others.")
    ] = None,
    match: Annotated[
        Path | None, typer.Option(metavar="OLD_DIR", help="Keep an earlier run's cluster numbers.")
    ] = None,
    same_nodes: SameNodesOption = None,
    method: Annotated[str, typer.Option(metavar="NAME", help=f"{', '.join(METHODS)}.")] = "auto",
    preset: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A paper's settings for one of its data sets."),
    ] = None,
    epochs: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="The length of training of a paper's model; the default trains none."
        ),
    ] = None,
    seed: SeedOption = 0,
    device: DeviceOption = "auto",
    force: ForceOption = False,
) -> None:
    """Embed and cluster a graph, and say how far to trust each node."""
    settings = Settings(
        clusters, seed, method, preset, epochs, resolution, min_cluster_size, coverage
    )
    with leading(device, out, force, input_files(graph, reading.nodes, labels)) as scratch:
        read = _read(graph, reading, scratch)
        from nodesure.api import take_labels, take_match

        earlier = take_match(match, same_nodes)
        read, classes = take_labels(read, labels)
        _fit(read, classes, settings, out, force, device, scratch, None, earlier, same_nodes)


@with_reading_options
def audit(
    graph: GraphArgument,
    clustering: Annotated[
        Path, typer.Argument(metavar="CLUSTERING", help="An id column and a cluster.")
    ],
    out: OutOption,
    reading: ReadingOptions,
    seed: SeedOption = 0,
    device: DeviceOption = "auto",
    force: ForceOption = False,
) -> None:
    """Say how far to trust each node of clusters that were made elsewhere."""
    settings = Settings(seed=seed)
    with leading(device, out, force, input_files(graph, reading.nodes, clustering)) as scratch:
        read = _read(graph, reading, scratch)
        from nodesure.api import take_clustering, take_labels

        read, given = take_clustering(read, clustering)
        _fit(*take_labels(read, None), settings, out, force, device, scratch, given)


@with_reading_options
def apply(
    folder: FolderArgument,
    graph: GraphArgument,
    out: OutOption,
    reading: ReadingOptions,
    same_nodes: SameNodesOption = None,
    device: DeviceOption = "auto",
    force: ForceOption = False,
) -> None:
    """Use a fitted model on a changed or grown graph. Clusters keep their numbers."""
    with leading(device, out, force, input_files(graph, reading.nodes)) as scratch:
        from nodesure.pipeline import model as pipeline
        from nodesure.pipeline.loading import read_model
        from nodesure.result import Result

        model = read_model(folder)
        read = _read(graph, reading, scratch)
        with progress_display() as progress:
            run = own_run(device, model.settings.seed, progress, scratch)
            record = pipeline.apply(model, read, run, same_nodes)
        save_and_close(Result.of(record, model), out, force)


def _read(graph: str, reading: ReadingOptions, scratch: Path | None) -> "Graph":
    """For several ranks, features stay on the disk."""
    if scratch is None:
        return reading.read(graph)
    from nodesure.reading.in_place import read_in_place

    return read_in_place(graph, vars(reading), scratch)


def _fit(
    graph: "Graph",
    labels: "Texts | None",
    settings: Settings,
    out: Path,
    force: bool,
    device: str,
    scratch: Path | None,
    given: "Texts | None" = None,
    earlier: "Record | None" = None,
    same_nodes: bool | None = None,
) -> None:
    from nodesure.api import run_fit
    from nodesure.runtime import checkpoints

    partial = Path(f"{out.expanduser().resolve()}.partial")
    stages = checkpoints.folder_for(partial, graph, settings, given)
    with progress_display() as progress:
        run = replace(own_run(device, settings.seed, progress, scratch), checkpoints=stages)
        result = run_fit(graph, labels, settings, run, given, earlier, same_nodes)
    save_and_close(result, out, force)
    checkpoints.clear(stages)
