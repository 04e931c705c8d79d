"""The `reproduce` command."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from nodesure.cli.display import progress_display


class Paper(StrEnum):
    VGCL = "vgcl"
    VGECLE = "vgecle"


def reproduce(
    paper: Annotated[Paper, typer.Argument(help="Whose experiments to run.")],
    out: Annotated[Path, typer.Option(help="Folder for the results. Runs saved there are kept.")],
    dataset: Annotated[
        list[str] | None,
        typer.Option(help="Only this data set; for vgecle also a labelled .mat. May be repeated."),
    ] = None,
    method: Annotated[
        list[str] | None, typer.Option(help="Only this row of the tables. May be repeated.")
    ] = None,
    part: Annotated[
        list[str] | None,
        typer.Option(help="Only table1 or figure7 (vgcl); table2, table3 or figure2 (vgecle)."),
    ] = None,
    runs: Annotated[
        int | None, typer.Option(min=1, help="Runs per cell.", show_default="the paper's 20 or 10")
    ] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="Epochs of the paper's models.")] = None,
    samples: Annotated[
        int | None, typer.Option(min=1, help="Weight draws per step, in place of vgcl's 20.")
    ] = None,
    batch_size: Annotated[int | None, typer.Option(min=2, help="Nodes per step.")] = None,
    device: Annotated[str, typer.Option(help="For the paper's models: auto, cpu, cuda.")] = "auto",
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say how long it would take, and stop.")
    ] = False,
) -> None:
    """Run a paper's experiments, and put its figures beside ours. Run it again to resume."""
    from nodesure.reproduce import papers
    from nodesure.reproduce.runs import Request
    from nodesure.runtime.device import resolve_device, with_fallback

    changes = {"epochs": epochs, "samples": samples, "batch_size": batch_size}
    request = Request(
        datasets=tuple(dataset or ()),
        methods=tuple(method or ()),
        parts=tuple(part or ()),
        runs=runs,
        changes={name: value for name, value in changes.items() if value is not None},
    )
    with progress_display() as progress:
        page = with_fallback(
            lambda on: papers.reproduce(
                paper.value, out, replace(request, device=str(on)), progress, dry_run
            ),
            resolve_device(device, progress),
            device == "auto",
            progress,
        )
    if page:
        typer.echo(page.read_text(encoding="utf-8"))
        typer.echo(f"Wrote {page}, with each run's figures and the plots beside it.", err=True)
