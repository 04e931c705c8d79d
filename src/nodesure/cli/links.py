"""`nodesure links`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nodesure.cli.display import progress_display, say
from nodesure.cli.options import FolderArgument
from nodesure.wording import counted

if TYPE_CHECKING:
    from nodesure.result import Result


def links(
    folder: FolderArgument,
    ids: Annotated[
        list[str] | None, typer.Option("--for", metavar="ID", help="Only this node's. Repeat it.")
    ] = None,
    per_node: Annotated[int, typer.Option(metavar="N", help="How many for each node.")] = 10,
    pairs: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Judge these pairs: two ids in each row.")
    ] = None,
    suspect: Annotated[
        bool, typer.Option("--suspect", help="List the existing edges, least likely first.")
    ] = False,
) -> None:
    """Print, as CSV, each node's likeliest missing edges. No labels are needed."""
    from nodesure.api import load
    from nodesure.storage.csv_output import write_rows

    result = load(folder)
    had_model, had_table = result.kept.link_model, result.kept.missing_links
    with progress_display() as progress:
        table = result.links(ids or None, per_node, pairs=pairs, suspect=suspect, progress=progress)
    say(_headline(result.link_quality()), style="bold")
    say("A probability supposes that the graph lacks one in ten of its true edges, at random.")
    is_table_new = result.kept.missing_links is not had_table
    if is_table_new or not had_model:
        _keep(result, folder.expanduser(), is_table_new)
    write_rows(table, typer.get_binary_stream("stdout"))


def _headline(quality: dict[str, Any]) -> str:
    hidden, peers = quality["hidden"], quality["baselines"]
    baseline = max(peers, key=peers.get)
    if not hidden:
        return "There are too few edges to test these links."
    found, promised, simple = (
        f"{count / hidden:.0%}"
        for count in (quality["found"], quality["expected"], peers[baseline])
    )
    return (
        f"Of {counted(hidden, 'link')} hidden as a test, {found} were among their node's "
        f"{quality['per_node']} likeliest; {baseline} find {simple}. "
        f"The probabilities promised {promised}."
    )


def _keep(result: "Result", folder: Path, with_report: bool) -> None:
    from nodesure.pipeline.links import write_kept
    from nodesure.report.page import render_page
    from nodesure.storage.atomic import replace_file
    from nodesure.storage.result_folder import REPORT_FILE

    try:
        write_kept(result, folder)
        if with_report:
            replace_file(folder / REPORT_FILE, [render_page(result)])
    except OSError as error:
        say(f"Could not keep the links in {folder}: {error.strerror}.", style="yellow")
