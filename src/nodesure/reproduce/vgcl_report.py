"""The VGCL paper's tables and claims, from saved runs."""

from collections.abc import Sequence
from itertools import product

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
)
from nodesure.reproduce.vgcl_runs import DATASETS, MODELS

# Each method's name, and its accuracies in the paper's Table 1, in the order of DATASETS.
ROWS = {
    "raw": ("Raw features", (64.8, 64.6, 84.8)),
    "node2vec": ("node2vec", (74.8, 52.3, 80.3)),
    "deepwalk": ("DeepWalk", (75.7, 50.5, 80.5)),
    "deepwalk-features": ("DeepWalk + features", (73.1, 47.6, 83.7)),
    "gae": ("GAE", (76.9, 60.6, 82.9)),
    "vgae": ("VGAE", (78.9, 61.2, 83.0)),
    "dgi": ("DGI", (82.6, 68.8, 86.0)),
    "infonce": ("InfoNCE", (81.9, 70.8, 85.0)),
    "vi-infonce": ("VI-InfoNCE", (82.1, 71.0, 85.0)),
    "vgcl": ("VGCL", (83.5, 72.2, 86.3)),
    "infonce-decay": ("InfoNCE + weight decay", ()),
    "smoothed": ("Smoothed features, no training", ()),
}
EMBEDDING_MEASURES = {"astd": "ASTD", "astd_norm": "Normalised ASTD", "psfv": "PSFV"}
LIKELIHOOD_MEASURES = {"likelihood": "Likelihood", "waic": "WAIC", "cmds": "CMDS"}
MEASURES = EMBEDDING_MEASURES | LIKELIHOOD_MEASURES
BY_LOSS = {f"{key}_loss": name for key, name in LIKELIHOOD_MEASURES.items()}
OTHER_SCORES = {"degree": "Degree", "classifier": "Classifier's confidence"}
_WITH_FIXED_WEIGHTS = ("psfv", *LIKELIHOOD_MEASURES)
_BAYESIAN = ("vi-infonce", "vgcl")


def name_of(method: str) -> str:
    return ROWS[method][0]


def _area(method: str, measure: str, weights: str = "drawn") -> Series:
    return Series(method, f"area.{measure}.{weights}")


def _beats(text: str, method: str, rivals: Sequence[str], ties_hold: bool = False) -> Claim:
    pairs = [(Series(method, "accuracy"), Series(rival, "accuracy")) for rival in rivals]
    return Claim(text, pairs, ties_hold)


def _cmds_is_best(method: str) -> Claim:
    weights, names = ("drawn", MEASURES) if method in _BAYESIAN else ("fixed", _WITH_FIXED_WEIGHTS)
    cmds = _area(method, "cmds", weights)
    pairs = [(cmds, _area(method, name, weights)) for name in names if name != "cmds"]
    return Claim(f"CMDS is the best measure for {name_of(method)}", pairs)


CLAIMS = [
    _beats("VGCL > VI-InfoNCE", "vgcl", ["vi-infonce"]),
    _beats("VI-InfoNCE ≥ InfoNCE", "vi-infonce", ["infonce"], ties_hold=True),
    _beats(
        "VGCL > the paper's baselines",
        "vgcl",
        [method for method, (_, published) in ROWS.items() if published and method not in MODELS],
    ),
    *(_cmds_is_best(method) for method in ("infonce", *_BAYESIAN)),
    *(
        Claim(
            f"Drawing VGCL's weights improves {MEASURES[name]}",
            [(_area("vgcl", name), _area("vgcl", name, "fixed"))],
        )
        for name in _WITH_FIXED_WEIGHTS
    ),
    Claim(
        "Each measure is better for VGCL than for InfoNCE",
        [(_area("vgcl", name), _area("infonce", name, "fixed")) for name in _WITH_FIXED_WEIGHTS],
    ),
    *(
        Claim(
            f"Likelihood measures > embedding measures for {name_of(method)}",
            [
                (_area(method, better), _area(method, worse))
                for better, worse in product(LIKELIHOOD_MEASURES, EMBEDDING_MEASURES)
            ],
        )
        for method in _BAYESIAN
    ),
    _beats("Not in the paper: VGCL > InfoNCE + weight decay", "vgcl", ["infonce-decay"]),
    _beats("Not in the paper: VGCL > smoothed features", "vgcl", ["smoothed"]),
]


def report(runs: Sequence[Results]) -> str:
    datasets = by_dataset(select(runs, part="table1"), DATASETS)
    return page(
        [
            "### Accuracy (Table 1)",
            "Test accuracy in percent: mean ± standard error (runs).",
            _accuracy_table(datasets),
            departures(runs),
            "### Areas under the retention curves (Figures 2 to 5)",
            "Higher is better; a useless score gets the accuracy. *Fixed* weights are the means.",
            _area_table(datasets, MEASURES, OTHER_SCORES),
            "With the loss itself as the likelihood (Appendix A):",
            _area_table(datasets, BY_LOSS, {}),
            "### Claims",
            "In brackets: the lead, in points, in the claim's weakest comparison.",
            claims_table(datasets, CLAIMS),
        ]
    )


def _accuracy_table(datasets: dict[str, list[Results]]) -> str:
    header = ["Method", *(title for name in datasets for title in (name, "published"))]
    rows = []
    for method, (name, published) in ROWS.items():
        row = [name]
        for dataset, runs in datasets.items():
            row.append(cell(runs, Series(method, "accuracy"), count=True))
            row.append(str(published[DATASETS.index(dataset)]) if published else "")
        rows.append(row)
    return markdown(header, rows)


def _area_table(
    datasets: dict[str, list[Results]], measures: dict[str, str], scores: dict[str, str]
) -> str:
    rows = []
    models = product(datasets.items(), ("infonce", *_BAYESIAN), ("fixed", "drawn"))
    for (dataset, runs), method, weights in models:
        areas = [cell(runs, _area(method, name, weights)) for name in measures]
        others = [cell(runs, Series(method, f"area.{name}")) for name in scores]
        if any(areas):
            rows.append([dataset, name_of(method), weights, *areas, *others])
    return markdown(["Graph", "Model", "Weights", *(measures | scores).values()], rows)
