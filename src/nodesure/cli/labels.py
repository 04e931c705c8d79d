"""`nodesure classify`, `rank` and `suggest`."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nodesure.cli.closing import save_and_close
from nodesure.cli.display import say
from nodesure.cli.options import CoverageOption, FolderArgument, ForceOption, OutOption
from nodesure.config import DEFAULT_COVERAGE, check_coverage
from nodesure.errors import InputError
from nodesure.storage.atomic import check_output
from nodesure.wording import counted, quoted

if TYPE_CHECKING:
    import pandas as pd


def classify(
    folder: FolderArgument,
    labels: Annotated[Path, typer.Argument(metavar="LABELS", help="An id column and a class.")],
    out: OutOption,
    coverage: CoverageOption = DEFAULT_COVERAGE,
    share: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CLASS=SHARE", help="A class's true share, if not that of the labels."
        ),
    ] = None,
    label_all: Annotated[
        bool, typer.Option("--label-all", help="Even nodes that are unlike every labelled class.")
    ] = False,
    force: ForceOption = False,
) -> None:
    """Predict classes from labels for some nodes, without fitting again."""
    check_coverage(coverage)
    shares = dict(map(_class_and_share, share or ()))
    check_output(out, force)
    from nodesure.api import load

    result = load(folder).classify(labels, coverage=coverage, shares=shares, label_all=label_all)
    save_and_close(result, out, force)


def rank(
    folder: FolderArgument,
    label: Annotated[str, typer.Argument(metavar="CLASS", help="One of the labels' classes.")],
    count: Annotated[int | None, typer.Option(metavar="N", help="At most this many.")] = None,
    precision: Annotated[
        float | None, typer.Option(help="Stop where this share of the list is of the class.")
    ] = None,
    recall: Annotated[
        float | None, typer.Option(help="Stop where the list holds this share of the class.")
    ] = None,
) -> None:
    """Print, as CSV, the unlabelled nodes that are likeliest to be of one class."""
    from nodesure.api import load

    nodes = load(folder).rank(label, count, precision=precision, recall=recall)
    if found := nodes.attrs:
        say(
            f"The cut is at a probability of {found['cut']:.3g}. Held out, "
            f"{counted(found['labels'], 'label')} reached it: a precision of "
            f"{found['precision']:.0%} and a recall of {found['recall']:.0%}."
        )
    _print(nodes)


def suggest(
    folder: FolderArgument,
    count: Annotated[int, typer.Option(metavar="N", help="How many nodes to name.")] = 20,
    any_type: Annotated[
        bool, typer.Option("--any-type", help="Also nodes of types that have no labels.")
    ] = False,
) -> None:
    """Print, as CSV, the nodes that are most worth labelling next."""
    from nodesure.api import load

    _print(load(folder).suggest(count, any_type=any_type))


def _print(nodes: "pd.DataFrame") -> None:
    """With a column of answers added, the table goes back into `classify`."""
    from nodesure.reading.class_column import SUGGESTED_COLUMNS
    from nodesure.storage.csv_output import write_rows

    columns = ["id", "name", "type", "probability", *SUGGESTED_COLUMNS]
    write_rows(nodes.filter(columns), typer.get_binary_stream("stdout"))


def _class_and_share(text: str) -> tuple[str, float]:
    name, _, number = text.rpartition("=")
    with suppress(ValueError):
        if name:
            return name, float(number.removesuffix("%")) / (100 if number.endswith("%") else 1)
    raise InputError(
        f"--share takes a class and its share, such as fraud=0.02, not {quoted(text)}."
    )
