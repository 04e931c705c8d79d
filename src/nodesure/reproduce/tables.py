"""Saved runs as Markdown: means with standard errors, and verdicts on claims."""

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

from scipy.stats import sem

from nodesure.reproduce.runs import Results


class Series(NamedTuple):
    """One figure of one method, over its runs."""

    method: str
    metric: str
    variant: str = ""


class Claim(NamedTuple):
    """It holds if, in every pair, the first series has the higher mean."""

    text: str
    pairs: Sequence[tuple[Series, Series]]
    ties_hold: bool = False


def select(runs: Iterable[Results], **wanted: object) -> list[Results]:
    return [run for run in runs if all(run[name] == value for name, value in wanted.items())]


def by_dataset(runs: Sequence[Results], order: Sequence[str]) -> dict[str, list[Results]]:
    """The runs of each data set that has some: those in `order` first."""
    names = dict.fromkeys([*order, *(run["dataset"] for run in runs)])
    return {name: found for name in names if (found := select(runs, dataset=name))}


def values(runs: Sequence[Results], series: Series) -> list[float]:
    found = select(runs, method=series.method, variant=series.variant)
    return [run[series.metric] for run in found if series.metric in run]


def cell(runs: Sequence[Results], series: Series, count: bool = False) -> str:
    """The mean, its standard error if there are several runs, and on request their number."""
    found = values(runs, series)
    if not found:
        return ""
    error = f" ± {sem(found):.1f}" if len(found) > 1 else ""
    return f"{fmean(found):.1f}{error}" + (f" ({len(found)})" if count else "")


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def verdict(runs: Sequence[Results], claim: Claim) -> str:
    """Whether the claim held, and the lead in its weakest pair."""
    pairs = [(values(runs, better), values(runs, worse)) for better, worse in claim.pairs]
    # Runs with the same seed share their splits, so only those are compared.
    leads = [[high - low for high, low in zip(*pair, strict=False)] for pair in pairs]
    if not all(leads):
        return "not run"
    weakest = min(leads, key=fmean)
    lead = fmean(weakest)
    word = "held" if lead > 0 or (claim.ties_hold and lead == 0) else "**failed**"
    if len(weakest) == 1:
        return f"{word} ({lead:+.2f}, one run)"
    noise = ", within noise" if abs(lead) < 2 * sem(weakest) else ""
    return f"{word} ({lead:+.2f} ± {sem(weakest):.2f}{noise})"


def claims_table(datasets: dict[str, list[Results]], claims: Sequence[Claim]) -> str:
    rows = [[claim.text, *(verdict(runs, claim) for runs in datasets.values())] for claim in claims]
    return markdown(["Claim", *datasets], rows)


def departures(runs: Sequence[Results]) -> str:
    """A line for each group of runs whose settings were changed from the preset's."""
    methods: dict[tuple[str, str, str], dict[str, None]] = {}
    for run in runs:
        changes = ", ".join(f"{name} = {value}" for name, value in sorted(run["changes"].items()))
        if changes:
            methods.setdefault((run["part"], run["dataset"], changes), {})[run["method"]] = None
    return "\n".join(
        f"- **Not as published:** {part} on {dataset} ran {', '.join(names)} with {changes}."
        for (part, dataset, changes), names in methods.items()
    )


def page(sections: Iterable[str]) -> str:
    return "\n\n".join(section for section in sections if section) + "\n"
