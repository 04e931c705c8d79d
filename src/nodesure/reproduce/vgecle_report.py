"""The VGECLE paper's tables and claims, from saved runs."""

from collections.abc import Sequence
from itertools import product

from nodesure.reproduce.clustering_baselines import DEEP, SHALLOW
from nodesure.reproduce.runs import Results
from nodesure.reproduce.tables import (
    Claim,
    Series,
    by_dataset,
    cell,
    claims_table,
    departures,
    markdown,
    page,
    select,
    values,
)
from nodesure.reproduce.vgecle_runs import COMPARED, DATASETS, RATIOS, SWEEPS, sweep_variant

NAMES = {
    "k-means": "k-means",
    "spectral": "Spectral clustering",
    "graphencoder": "GraphEncoder",
    "sdne": "SDNE",
    "vade": "VaDE",
    "vgecle": "VGECLE",
    "vgecle-literal": "VGECLE, Gaussian decoder",
}
PUBLISHED_ACCURACY = {"cora": "34.67", "blogcatalog": "35.61", "flickr": "28.39"}
SYMBOLS = {"width": "D", "teacher_weight": "β"}
PUBLISHED_BEST = {"width": 10, "teacher_weight": 1e-4}


def _beat(text: str, winners: Sequence[str], losers: Sequence[str], variant: str = "") -> Claim:
    pairs = [
        (Series(winner, "acc", variant), Series(loser, "acc", variant))
        for winner, loser in product(winners, losers)
    ]
    return Claim(text, pairs)


def _is_best(name: str, best: float) -> Claim:
    series = {value: Series("vgecle", "acc", sweep_variant(name, value)) for value in SWEEPS[name]}
    pairs = [(series[best], other) for value, other in series.items() if value != best]
    return Claim(f"{SYMBOLS[name]} = {best:g} is best", pairs)


_RIVALS = [method for method in COMPARED if method != "vgecle"]
CLAIMS = [
    _beat("VGECLE > VaDE", ["vgecle"], ["vade"]),
    _beat("VGECLE > every baseline", ["vgecle"], _RIVALS),
    _beat("Every deep method > every shallow one", [*DEEP, "vade", "vgecle"], list(SHALLOW)),
]
STUDY_CLAIMS = [
    *(
        Claim(
            f"VGECLE > {NAMES[rival]} at every signal-to-noise ratio",
            [_beat("", ["vgecle"], [rival], f"{ratio:g}").pairs[0] for ratio in RATIOS],
        )
        for rival in ("vade", "graphencoder")
    ),
    *(_is_best(name, best) for name, best in PUBLISHED_BEST.items()),
]


def report(runs: Sequence[Results]) -> str:
    sections = []
    if datasets := by_dataset(select(runs, part="table2"), DATASETS):
        sections += [
            "### Clustering (Table 2)",
            "In percent: mean ± standard error (runs). A collapsed run counts as one cluster.",
            _clustering_table(datasets),
        ]
    if noisy := select(runs, part="table3"):
        rows = [
            [NAMES[method], *(_accuracy(noisy, method, f"{ratio:g}") for ratio in RATIOS)]
            for method in COMPARED
        ]
        sections += [
            "### Signal to noise (Table 3)",
            "ACC on BlogCatalog, by its ratio of edges inside classes to edges between them.",
            markdown(["Method", *(f"{ratio:g}" for ratio in RATIOS)], rows),
        ]
    if swept := select(runs, part="figure2"):
        sections += ["### Sensitivity (Figure 2)", "VGECLE on BlogCatalog."]
        for name, options in SWEEPS.items():
            row = [_accuracy(swept, "vgecle", sweep_variant(name, value)) for value in options]
            header = [SYMBOLS[name], *(f"{value:g}" for value in options)]
            sections.append(markdown(header, [["ACC", *row]]))
    studies = by_dataset([*noisy, *swept], DATASETS)
    sections += [
        departures(runs),
        "### Claims",
        "In brackets: the lead, in points of ACC, in the claim's weakest comparison.",
        claims_table(datasets, CLAIMS) if datasets else "",
        claims_table(studies, STUDY_CLAIMS) if studies else "",
    ]
    return page(sections)


def _accuracy(runs: Sequence[Results], method: str, variant: str = "") -> str:
    collapses = sum(values(runs, Series(method, "collapsed", variant)))
    note = f", {collapses} collapsed" if collapses else ""
    return cell(runs, Series(method, "acc", variant), count=True) + note


def _clustering_table(datasets: dict[str, list[Results]]) -> str:
    rows = [[name] for name in (*NAMES.values(), "VGECLE, published", "Largest class's share")]
    header = ["Method"]
    for dataset, runs in datasets.items():
        header += [f"{dataset} ACC", "NMI"]
        columns = [[_accuracy(runs, name), cell(runs, Series(name, "nmi"))] for name in NAMES]
        columns.append([PUBLISHED_ACCURACY.get(dataset, ""), ""])
        columns.append([f"{runs[0]['largest_class']:.1f}", ""])
        for row, pair in zip(rows, columns, strict=True):
            row += pair
    return markdown(header, rows)
