"""`nodesure cut`."""

from typing import Annotated

import typer

from nodesure.cli.closing import save_and_close
from nodesure.cli.options import FolderArgument, ForceOption, OutOption
from nodesure.storage.atomic import check_output


def cut(
    folder: FolderArgument,
    out: OutOption,
    level: Annotated[
        int | None, typer.Option(metavar="N", help="A level of levels.csv; 1 is the coarsest.")
    ] = None,
    clusters: Annotated[int | None, typer.Option(metavar="K", help="Exactly this many.")] = None,
    force: ForceOption = False,
) -> None:
    """Show a result at another grain, without fitting again."""
    check_output(out, force)
    from nodesure.api import load

    save_and_close(load(folder).cut(level=level, clusters=clusters), out, force)
