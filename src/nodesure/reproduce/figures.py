"""The papers' figures, from saved runs. A figure whose runs are missing is left out."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.manifold import TSNE
from sklearn.preprocessing import normalize

from nodesure.reproduce.runs import Results
from nodesure.reproduce.tables import Series, by_dataset, select, values
from nodesure.reproduce.vgcl_report import MEASURES, OTHER_SCORES, name_of
from nodesure.reproduce.vgcl_runs import DATASETS
from nodesure.reproduce.vgecle_report import SYMBOLS
from nodesure.reproduce.vgecle_runs import SWEEPS, sweep_variant

Figures = Iterator[tuple[str, Figure]]
# The paper scores each model with all the uncertainty that it has.
_WEIGHTS = {"infonce": "fixed", "vi-infonce": "drawn", "vgcl": "drawn"}


def vgcl_figures(runs: Sequence[Results]) -> Figures:
    datasets = by_dataset(select(runs, part="table1"), DATASETS)
    for dataset, found in datasets.items():
        if methods := [method for method in _WEIGHTS if select(found, method=method)]:
            yield f"vgcl_retention_{dataset}", _retention(dataset, found, methods)
    first = select(datasets.get("cora", []), seed=0)
    if embedded := select(first, method="infonce") + select(first, method="vgcl"):
        yield "vgcl_tsne", _tsne(embedded)
    for run in select(first, method="vi-infonce"):
        yield "vgcl_parameters", _parameter_heat_map(run)
    if regularised := select(runs, part="figure7"):
        yield "vgcl_hyperpriors", _weight_distributions(regularised)


def vgecle_figures(runs: Sequence[Results]) -> Figures:
    if not (swept := select(runs, part="figure2")):
        return
    figure, panels = _panels(len(SWEEPS))
    for axes, (name, options) in zip(panels, SWEEPS.items(), strict=True):
        found = [values(swept, Series("vgecle", "acc", sweep_variant(name, at))) for at in options]
        means = [np.mean(accuracies) if accuracies else np.nan for accuracies in found]
        axes.plot([f"{value:g}" for value in options], np.array(means), marker="o")
        axes.set(xlabel=SYMBOLS[name], ylabel="ACC on BlogCatalog (%)")
    yield "vgecle_sensitivity", figure


def _panels(count: int, share_y: bool = False) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(3.8 * count, 3.6), dpi=90, layout="constrained")
    return figure, list(figure.subplots(1, count, sharey=share_y, squeeze=False)[0])


def _retention(dataset: str, runs: Sequence[Results], methods: Sequence[str]) -> Figure:
    """Figures 2 to 5: a panel of measures for each model, then CMDS across the models."""

    def draw(axes: Axes, method: str, score: str, label: str, style: str) -> None:
        if curves := values(runs, Series(method, f"curve.{score}")):
            curve = np.mean(curves, axis=0)
            axes.plot(np.linspace(0, 100, len(curve) + 1)[1:], curve, style, label=label)

    figure, panels = _panels(len(methods) + 1, share_y=True)
    for axes, method in zip(panels, methods, strict=False):
        for index, (name, label) in enumerate(MEASURES.items()):
            draw(axes, method, f"{name}.{_WEIGHTS[method]}", label, f"C{index}-")
        for (name, label), style in zip(OTHER_SCORES.items(), ("k:", "k--"), strict=True):
            draw(axes, method, name, label, style)
        axes.set_title(f"{name_of(method)} on {dataset}")
        draw(panels[-1], method, f"cmds.{_WEIGHTS[method]}", name_of(method), "-")
    panels[-1].set_title("CMDS by model")
    panels[0].set_ylabel("Accuracy on the kept nodes (%)")
    for axes in panels:
        axes.set_xlabel("Surest test nodes kept (%)")
    panels[-1].legend()
    figure.legend(*panels[-2].get_legend_handles_labels(), loc="outside lower center", ncols=8)
    return figure


def _tsne(runs: Sequence[Results]) -> Figure:
    """Figure 1."""
    figure, panels = _panels(len(runs))
    for axes, run in zip(panels, runs, strict=True):
        x, y = TSNE(random_state=0).fit_transform(normalize(run["embeddings"])).T
        axes.scatter(x, y, c=run["labels"], cmap="tab10", s=3, linewidths=0)
        axes.set(title=f"{name_of(run['method'])} on cora, by class", xticks=[], yticks=[])
    return figure


def _parameter_heat_map(run: Results) -> Figure:
    """Figure 6."""
    figure, (axes,) = _panels(1)
    means, deviations = run["weight_means"].ravel(), run["weight_deviations"].ravel()
    *_, image = axes.hist2d(means, deviations, bins=60, norm="log")
    axes.set(title="VI-InfoNCE's first layer", xlabel="Mean", ylabel="Deviation")
    figure.colorbar(image, label="Weights")
    return figure


def _weight_distributions(runs: Sequence[Results]) -> Figure:
    """Figure 7."""
    figure, panels = _panels(2)
    weakest_first = sorted(runs, key=lambda run: -float(run["variant"].replace("none", "inf")))
    for axes, name in zip(panels, ("mean", "deviation"), strict=True):
        samples = [run[f"weight_{name}s"].ravel() for run in weakest_first]
        edges = np.histogram_bin_edges(np.concatenate(samples), bins=80)
        for run, sample in zip(weakest_first, samples, strict=True):
            axes.stairs(*np.histogram(sample, edges), label=run["variant"])
        axes.set(xlabel=f"First-layer weight {name}", ylabel="Weights", yscale="log")
    panels[0].legend(title="Hyperprior variance", loc="lower center")
    return figure
