"""The commands under one name, and errors as exit statuses."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated

import typer

from nodesure.cli.check import check
from nodesure.cli.cut import cut
from nodesure.cli.display import say
from nodesure.cli.explain import explain
from nodesure.cli.export import export
from nodesure.cli.fitting import apply, audit, fit
from nodesure.cli.labels import classify, rank, suggest
from nodesure.cli.links import links
from nodesure.cli.reproduce import reproduce
from nodesure.errors import InputError, NodesureError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    fit,
    cut,
    apply,
    audit,
    classify,
    rank,
    suggest,
    links,
    explain,
    export,
    check,
    reproduce,
):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"nodesure {version('nodesure')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print it.")
    ] = False,
) -> None:
    """An embedding, a cluster and a measure of trust for every node of a graph."""


def main() -> None:
    """Exit status 0 is done, 2 bad input or usage, and 1 anything else."""
    # Huge pages make torch's large arrays much quicker to fill, and to read out of order.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    # Threads that spin for long make a job twenty times slower beside any other busy program.
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", "2000")
    # The collector would spend a fifth of a small job on imported modules, and again at exit.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # A name that a stream's encoding lacks is printed as an escape.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="nodesure")
    except (NodesureError, MemoryError) as error:
        say(f"Error: {str(error) or 'out of memory.'}", style="red")
        sys.exit(2 if isinstance(error, InputError) else 1)
    except SystemExit as stop:
        if stop.code in (0, 1, 2, None):
            raise
        say("Stopped.")
        sys.exit(1)
