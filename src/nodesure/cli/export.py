"""`nodesure export`."""

from pathlib import Path
from typing import Annotated

import typer

from nodesure.cli.display import say
from nodesure.cli.options import FolderArgument


def export(
    folder: FolderArgument,
    out: Annotated[Path, typer.Option("--out", metavar="FILE", help="The GraphML file to write.")],
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
) -> None:
    """Write the graph with each node's findings as GraphML, for Gephi or Cytoscape."""
    from nodesure.storage.export import write_graphml
    from nodesure.storage.result_folder import read_record

    write_graphml(read_record(folder), out, force)
    say(f"Wrote {out}.")
