"""A record on Matplotlib axes."""

import numpy as np
import pandas as pd
import torch
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from nodesure.embedding.spectrum import Spectrum
from nodesure.errors import InputError
from nodesure.graph import Graph
from nodesure.record import UNKNOWN, Record
from nodesure.report.attention import better_places
from nodesure.report.curves import curves
from nodesure.report.layout import lay_out
from nodesure.report.links import cluster_links, cluster_places, largest_clusters
from nodesure.report.palette import ABSENT, CONFIDENCE_RAMP, STATUS_COLOURS, distinct_colours
from nodesure.report.sample import MOST_NODES, shown_rows
from nodesure.runtime.shard import Shard
from nodesure.runtime.torch_state import plain_torch
from nodesure.wording import listed, quoted

MOST_NAMED = 20
N_EIGENVALUES = 48


def plot_map(record: Record, color: str, axes: Axes | None) -> Axes:
    choices = [name for name in record.nodes if name != "id"]
    if color not in choices:
        raise InputError(f"There is no column {quoted(color)}. Use {listed(choices, 15)}.")
    rows, places = shown_rows(record, MOST_NODES, [], better_places(record)), cluster_places(record)
    points = lay_out(record, rows, places, cluster_links(record, places)).nodes
    column, axes = record.nodes[color], axes or _new_axes()
    if color == "cluster":
        column = column.astype(object).mask(places < 0)
    values = column.iloc[rows]
    dots = axes.scatter(points.real, points.imag, s=np.clip(2e4 / len(rows), 1, 30), linewidths=0)
    if pd.api.types.is_float_dtype(values):
        ramp = LinearSegmentedColormap.from_list(color, CONFIDENCE_RAMP)
        dots.set(array=values.to_numpy(), cmap=ramp, clim=(0, 1))
        axes.figure.colorbar(dots, ax=axes, label=color, shrink=0.7)
    else:
        # Empty clusters keep their colours, as on the page.
        names = sorted(record.clusters[color] if color == "cluster" else column.dropna().unique())
        colours = dict(zip(names, distinct_colours(len(names)), strict=True))
        colours = dict(STATUS_COLOURS) if color == "status" else colours
        dots.set_color([colours.get(value, ABSENT) for value in values])
        named = list(colours)[:MOST_NAMED]
        keys = [Line2D([], [], marker="o", linestyle="", color=colours[name]) for name in named]
        texts = [_literal(name) for name in named]
        axes.legend(keys, texts, title=color, frameon=False, loc=2, bbox_to_anchor=(1, 1))
    if len(rows) < len(record.nodes):
        axes.set_title(f"{len(rows):,} of {len(record.nodes):,} nodes")
    axes.set_aspect("equal")
    axes.set_axis_off()
    return axes


def plot_clusters(record: Record, axes: Axes | None) -> Axes:
    names = record.clusters["cluster"].iloc[largest_clusters(record, MOST_NAMED)]
    placed = record.nodes[~record.unplaced]
    counts = pd.crosstab(placed["cluster"], placed["status"])
    counts = counts.reindex(index=names, columns=list(STATUS_COLOURS), fill_value=0)
    axes = axes or _new_axes()
    counts = counts.rename(index=_literal)
    if n_unplaced := len(record.nodes) - len(placed):
        counts.loc["not placed"] = [n_unplaced * (status == UNKNOWN) for status in counts]
    counts.plot.barh(stacked=True, color=STATUS_COLOURS, ax=axes)
    axes.invert_yaxis()
    axes.set_xlabel("nodes")
    if len(names) < len(record.clusters):
        axes.set_title(f"The largest {len(names)} of {len(record.clusters):,} clusters")
    return axes


def plot_curve(record: Record, name: str, axes: Axes | None) -> Axes:
    summary, evidence = record.summary, record.summary["evidence"]
    if name == "eigenvalues" and name not in evidence and record.graph.n_edges:
        summary = summary | {"evidence": evidence | {name: _eigenvalues(record.graph)}}
    found = curves(summary)
    if name not in found:
        raise InputError(
            f"This result has no curve {quoted(name)}; it has {listed(list(found)) or 'none'}. "
            "'retention' and 'reliability' need labels of two classes or more, 'merges' needs "
            "a graph that divides, and 'eigenvalues' a graph with edges."
        )
    curve = found[name]
    axes = axes or _new_axes()
    axes.plot(*np.transpose(curve.points), marker="o", color=distinct_colours(1)[0])
    if curve.guide:
        axes.plot(*np.transpose(curve.guide), linestyle="--", color="grey")
    axes.set(title=curve.title, xlabel=curve.x_label, ylabel=curve.y_label)
    axes.set(xticks=curve.x_ticks, yticks=curve.y_ticks)
    for axis in (axes.xaxis, axes.yaxis) if curve.is_percent else ():
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    return axes


@plain_torch()
def _eigenvalues(graph: Graph) -> list[float]:
    """A fit keeps them only where it used them, which it need not where features tell enough."""
    whole, generator = np.zeros(graph.n_nodes, np.intp), torch.Generator().manual_seed(0)
    spectrum = Spectrum.fit(Shard(graph.adjacency), whole, N_EIGENVALUES, generator)
    return [float(value) for value in spectrum.values]


def _new_axes() -> Axes:
    return pyplot.subplots(layout="constrained")[1]


def _literal(name: object) -> str:
    """Matplotlib would read the text between two dollar signs as a formula."""
    return str(name).replace("$", r"\$")
