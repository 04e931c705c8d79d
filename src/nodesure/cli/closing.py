"""Writing a result, and the few lines that close a command."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nodesure.cli.display import progress_display, say
from nodesure.wording import counted

if TYPE_CHECKING:
    from nodesure.result import Result


def save_and_close(result: "Result", out: Path, force: bool) -> None:
    from nodesure.report.overview import label_headline, levels_headline

    with progress_display() as progress:
        progress.advance("Writing", 0, 1)
        result.save(out, force=force, progress=progress)
    summary, sizes = result.summary, result.clusters["size"]
    shares = ", ".join(
        f"{count / summary['nodes']:.0%} {name}" for name, count in summary["status"].items()
    )
    span = f" of {sizes.min():,} to {sizes.max():,} nodes" if len(sizes) > 1 else ""
    say(f"{counted(len(sizes), 'cluster')}{span}. Nodes: {shares}.", style="bold")
    if result.model.method.hierarchy.tree is not None:  # a model of format 1 cannot be cut
        grain = "--level N" if len(summary["levels"]) > 1 else "--clusters K"
        command = f"nodesure cut {shlex.quote(str(out))} {grain} --out DIR"
        say(f"{levels_headline(summary)} For another grain: {command}")
    if "new_nodes" in summary:
        say(f"{counted(summary['new_nodes'], 'node')} that the model had not seen, marked as new.")
    if "match" in summary:
        _show_match(summary["match"])
    labels = summary.get("labels", {})
    if "accuracy" in labels:
        say(label_headline(labels))
    for warning in (*summary["warnings"], *labels.get("warnings", ())):
        say(warning, style="yellow")
    say(f"Wrote {out}. Open {out / 'report.html'}, or read {out / 'nodes.csv'}.")


def _show_match(match: dict[str, Any]) -> None:
    say(
        f"{match['kept']:.0%} of the {counted(match['shared_nodes'], 'shared node')} "
        "kept their cluster."
    )
    if "new_nodes" in match:
        counts = (f"{match[f'{kind}_nodes']:,} {kind}" for kind in ("new", "moved", "gone"))
        say(f"Nodes: {', '.join(counts)}.")
    for split in match["splits"]:
        say(f"  Cluster {split['old']} split into {', '.join(map(str, split['into']))}.")
    for merge in match["merges"]:
        say(f"  Clusters {', '.join(map(str, merge['old']))} merged into {merge['into']}.")
