"""Writing a result, and the few lines that close a command."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nodesure.cli.display import progress_display, say
from nodesure.wording import counted, quoted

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
        _show_rarest(labels["per_class"], out)
    if labels.get("n_unlike"):
        say(
            f"Left {counted(labels['n_unlike'], 'node')} without a label, as unlike every labelled "
            "class. Label a few of them, or give classify --label-all."
        )
    for warning in (*summary["warnings"], *labels.get("warnings", ())):
        say(warning, style="yellow")
    say(f"Wrote {out}. Open {out / 'report.html'}, or read {out / 'nodes.csv'}.")


def _show_rarest(per_class: dict[str, Any], out: Path) -> None:
    """Accuracy says little of a rare class."""
    known = [name for name, figures in per_class.items() if figures.get("auroc") is not None]
    if not known:
        return
    name = min(known, key=lambda name: per_class[name]["share"])
    rarest = per_class[name]
    say(
        f"For {quoted(name)}, average precision is {rarest['average_precision']:.0%} (by chance "
        f"{rarest['share']:.1%}) and AUROC {rarest['auroc']:.0%}. For the likeliest: "
        f"{shlex.join(['nodesure', 'rank', str(out), name])} --count 100"
    )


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
