"""The options that say how to read a graph."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from nodesure.graph import Graph

GraphArgument = Annotated[
    str, typer.Argument(metavar="GRAPH", help="A graph file, or a data set's name such as digits.")
]


def _option(flag: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(
        flag, help=help, metavar=metavar, rich_help_panel="Reading", show_default=False
    )


def _column(flag: str, help: str) -> Any:
    return _option(flag, help, "COLUMN")


@dataclass(frozen=True)
class ReadingOptions:
    """`read_graph`'s arguments, as options."""

    nodes: Annotated[
        list[Path] | None,
        _option(
            "--nodes", "An id column and features. Repeat it for more, or for each type.", "TABLE"
        ),
    ] = None
    source: Annotated[str | None, _column("--source", "One end: a name, or a position.")] = None
    target: Annotated[str | None, _column("--target", "The edges' other end.")] = None
    weight: Annotated[str | None, _column("--weight", "The edges' weights, or none.")] = None
    id: Annotated[str | None, _column("--id", "The nodes' ids.")] = None
    ignore: Annotated[list[str] | None, _column("--ignore", "Leave out these columns.")] = None
    features: Annotated[
        list[str] | None,
        _column("--features", "Use only these columns or node attributes, or all."),
    ] = None
    no_features: Annotated[bool, _option("--no-features", "Use the edges alone.")] = False
    label_column: Annotated[
        str | None, _column("--label-column", "Take labels from this column of the nodes.")
    ] = None
    bipartite: Annotated[
        bool, _option("--bipartite", "Sources and targets are different kinds of node.")
    ] = False
    knn: Annotated[
        int | None, _option("--knn", "GRAPH is a feature table: link rows to their K nearest.", "K")
    ] = None
    header: Annotated[
        bool | None, _option("--header/--no-header", "Whether GRAPH's first row names its columns.")
    ] = None
    layout: Annotated[
        str | None, _option("--layout", "What GRAPH's rows are: edges, adjlist or matrix.", "NAME")
    ] = None
    repeats: Annotated[
        str,
        _option("--repeats", "An edge listed again: sum its weights (default), or max.", "RULE"),
    ] = "sum"
    directed: Annotated[bool, _option("--directed", "Keep the edges' direction.")] = False
    undirected: Annotated[bool, _option("--undirected", "Drop the edges' direction.")] = False
    node_type: Annotated[str | None, _column("--node-type", "The nodes' types, or none.")] = None
    edge_type: Annotated[str | None, _column("--edge-type", "The edges' types, or none.")] = None
    time: Annotated[str | None, _column("--time", "The edges' times, or none.")] = None
    name: Annotated[str | None, _column("--name", "Names to show beside the ids, or none.")] = None
    batch: Annotated[
        str | None, _column("--batch", "The nodes' batches, which must not define clusters.")
    ] = None
    skip_blank_ids: Annotated[
        bool, _option("--skip-blank-ids", "Leave out rows that lack a node's id.")
    ] = False

    def read(self, graph: str) -> "Graph":
        from nodesure.reading.read import read_graph

        return read_graph(graph, **vars(self))


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of ReadingOptions in place of the command's `reading` parameter."""
    names = [field.name for field in fields(ReadingOptions)]

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        reading = ReadingOptions(**{name: arguments.pop(name) for name in names})
        command(**arguments, reading=reading)

    parameters = {
        **inspect.signature(command, eval_str=True).parameters,
        **inspect.signature(ReadingOptions).parameters,
    }
    del parameters["reading"]
    keywords = [each.replace(kind=each.KEYWORD_ONLY) for each in parameters.values()]
    wrapper.__dict__["__signature__"] = inspect.Signature(keywords)
    wrapper.__annotations__ = {each.name: each.annotation for each in keywords}
    return wrapper
