"""`nodesure classify` and `suggest`."""

from pathlib import Path
from typing import Annotated

import typer

from nodesure.cli.closing import save_and_close
from nodesure.cli.options import CoverageOption, FolderArgument, ForceOption, OutOption
from nodesure.config import DEFAULT_COVERAGE, check_coverage
from nodesure.storage.atomic import check_output


def classify(
    folder: FolderArgument,
    labels: Annotated[Path, typer.Argument(metavar="LABELS", help="An id column and a class.")],
    out: OutOption,
    coverage: CoverageOption = DEFAULT_COVERAGE,
    force: ForceOption = False,
) -> None:
    """Predict classes from labels for some nodes, without fitting again."""
    check_coverage(coverage)
    check_output(out, force)
    from nodesure.api import load

    save_and_close(load(folder).classify(labels, coverage=coverage), out, force)


def suggest(
    folder: FolderArgument,
    count: Annotated[int, typer.Option(metavar="N", help="How many nodes to name.")] = 20,
) -> None:
    """Print, as CSV, the nodes that are most worth labelling next."""
    from nodesure.api import load
    from nodesure.reading.class_column import SUGGESTED_COLUMNS
    from nodesure.storage.csv_output import write_rows

    nodes = load(folder).suggest(count)
    write_rows(nodes.filter(["id", *SUGGESTED_COLUMNS]), typer.get_binary_stream("stdout"))
