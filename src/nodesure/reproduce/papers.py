"""One paper's reproduction from start to end: plan, run what is missing, write the results."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from nodesure.errors import InputError
from nodesure.progress import SILENT, Progress
from nodesure.reproduce import figures, vgcl_report, vgcl_runs, vgecle_report, vgecle_runs
from nodesure.reproduce.runs import Request, Results, Run, chosen, execute, saved_runs, unfinished


class _Paper(NamedTuple):
    parts: Sequence[str]
    plan: Callable[[Request], list[Run]]
    report: Callable[[Sequence[Results]], str]
    figures: Callable[[Sequence[Results]], figures.Figures]


PAPERS = {
    "vgcl": _Paper(vgcl_runs.PARTS, vgcl_runs.plan, vgcl_report.report, figures.vgcl_figures),
    "vgecle": _Paper(
        vgecle_runs.PARTS, vgecle_runs.plan, vgecle_report.report, figures.vgecle_figures
    ),
}


def reproduce(
    paper: str, out: Path, request: Request, progress: Progress = SILENT, dry_run: bool = False
) -> Path | None:
    """Finish the requested runs in `out`, and return its page of tables (None for a dry run)."""
    chosen([paper], list(PAPERS), "paper")
    planned = PAPERS[paper].plan(request)
    if not planned:
        raise InputError("No experiment has that data set, method and part. Leave one out.")
    remaining = unfinished(planned, out)
    progress.notice(
        f"{len(remaining)} of {len(planned)} runs to do: about "
        f"{_duration(sum(run.expected_seconds for run in remaining))} on one recent CPU core."
    )
    if dry_run:
        return None
    try:
        (out / "runs").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}. Choose another --out.") from error
    execute(remaining, out, progress)
    progress.notice("Drawing the tables and figures.")
    return write_results(paper, out)


def write_results(paper: str, out: Path) -> Path:
    """Tables, figures and a CSV of every figure, from all of the paper's runs saved in `out`."""
    runs = [run for run in saved_runs(out) if run["part"] in PAPERS[paper].parts]
    page = out / f"{paper}.md"
    page.write_text(PAPERS[paper].report(runs), encoding="utf-8")
    scalars = [{name: value for name, value in run.items() if np.isscalar(value)} for run in runs]
    pd.DataFrame(scalars).to_csv(out / f"{paper}.csv", index=False)
    for name, figure in PAPERS[paper].figures(runs):
        figure.savefig(out / f"{name}.png")
    return page


def _duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.0f} seconds"
