"""`nodesure explain`."""

from typing import Annotated

import typer

from nodesure.cli.display import plain
from nodesure.cli.options import FolderArgument


def explain(
    folder: FolderArgument,
    node: Annotated[str, typer.Argument(metavar="ID", help="The node's id, or its name.")],
    similar: Annotated[int, typer.Option(metavar="N", help="How many similar nodes to list.")] = 10,
    any_type: Annotated[
        bool, typer.Option("--any-type", help="List similar nodes of other types too.")
    ] = False,
) -> None:
    """Print one node's story, its path through the levels, and its most similar nodes."""
    from nodesure.report.story import story_of
    from nodesure.storage.result_folder import read_record

    typer.echo(plain(str(story_of(read_record(folder), node, similar, any_type))).plain)
