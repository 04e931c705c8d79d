"""`nodesure check`."""

import json
from typing import Annotated

import typer
from rich.console import Console

from nodesure.cli.display import kinds_of, show_reading
from nodesure.cli.reading import GraphArgument, ReadingOptions, with_reading_options


@with_reading_options
def check(
    graph: GraphArgument,
    reading: ReadingOptions,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Show what is read from a graph, without fitting."""
    from nodesure.preprocessing.encoding import describe_columns
    from nodesure.reading.label_copies import without_label_copies

    read = reading.read(graph)
    if read.labels is not None:
        read = without_label_copies(read, read.labels)
    columns = describe_columns(read)
    if not as_json:
        show_reading(read, columns, Console())
        return
    report = {
        "nodes": read.n_nodes,
        "edges": read.n_edges,
        "features": len(columns),
        "weighted": read.weighted,
        "directed": read.arcs is not None,
        "negative_edges": 0 if read.against is None else read.against.nnz // 2,
        "timed": read.activity is not None,
        "named": read.names is not None,
        **kinds_of(read),
        "labelled": 0 if read.labels is None else sum(each is not None for each in read.labels),
        "counts": read.reading.counts,
        "columns": columns,
        "attributes": read.reading.attributes,
        "notes": read.reading.notes,
    }
    typer.echo(json.dumps(report, indent=2))
