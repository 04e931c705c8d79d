"""What users hold after a fit: the findings, and the model behind them."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from nodesure.config import DEFAULT_COVERAGE, check_coverage
from nodesure.errors import InputError
from nodesure.labels.labelling import LabelOptions
from nodesure.labels.ranking import ranked
from nodesure.labels.suggestion import worth_labelling
from nodesure.pipeline import cutting
from nodesure.pipeline import links as linking
from nodesure.pipeline import model as pipeline
from nodesure.pipeline.model import Model
from nodesure.progress import Progress
from nodesure.reading.assemble import without_columns
from nodesure.reading.assignments import read_assignments
from nodesure.reading.input_files import input_files
from nodesure.reading.label_copies import label_copies
from nodesure.reading.read import read_graph
from nodesure.record import SURE, Record
from nodesure.report.page import render_for_notebook, render_page
from nodesure.report.story import Story, similar_nodes, story_of
from nodesure.runtime.run import Run
from nodesure.runtime.torch_state import plain_torch
from nodesure.storage.atomic import atomic_folder
from nodesure.storage.model_file import save_model
from nodesure.storage.result_folder import MODEL_FILE, REPORT_FILE, write_record
from nodesure.wording import counted, listed

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Result(Record):
    """`nodes` has a row per node, and `embeddings`, `memberships` and `spread` follow its order."""

    model: Model
    inputs: tuple[Path, ...] = ()  # the files that it was made from, which it never overwrites

    @classmethod
    def of(cls, record: Record, model: Model, inputs: tuple[Path, ...] = ()) -> Self:
        """Columns that the model leaves out, such as addresses, are no part of a result."""
        parts = {each.name: getattr(record, each.name) for each in fields(Record)}
        if unused := model.unused_columns(record.graph):
            parts["graph"] = without_columns(record.graph, unused)
        return cls(model=model, inputs=inputs, **parts)

    def __repr__(self) -> str:
        sizes = (counted(len(self.nodes), "node"), counted(len(self.clusters), "cluster"))
        return f"<Result: {', '.join(sizes)}, {(self.nodes['status'] == SURE).mean():.0%} sure>"

    def _repr_html_(self) -> str:
        return render_for_notebook(self)

    def save(
        self, path: str | Path, *, force: bool = False, progress: Progress | None = None
    ) -> None:
        """Write the result folder, whole or not at all. `force` replaces an earlier result."""
        with atomic_folder(path, force, self.inputs) as folder, ThreadPoolExecutor() as pool:
            # The page is made while the arrays go to the disk.
            tables = pool.submit(write_record, self, folder)
            model = pool.submit(save_model, folder / MODEL_FILE, self.model)
            (folder / REPORT_FILE).write_bytes(render_page(self))
            linking.write_kept(self, folder)
            n_escaped, _ = tables.result(), model.result()
        if n_escaped and progress is not None:
            progress.notice(
                f"Put an apostrophe before {counted(n_escaped, 'cell')} that a spreadsheet would "
                "run as a formula. nodes.parquet has the exact text."
            )

    def apply(
        self,
        graph: Any,
        nodes: Any = None,
        *,
        same_nodes: bool | None = None,
        device: str = "auto",
        progress: Progress | None = None,
        **reading: Any,
    ) -> "Result":
        """This model on a changed or grown graph, with the same space and cluster numbers.

        An id that the model knows is the same node only if its features or edges bear that out.
        `same_nodes` says so outright, for all ids: True that they are, False that they are not.
        """
        run = Run.on(device, self.model.settings.seed, progress)
        record = pipeline.apply(self.model, read_graph(graph, nodes, **reading), run, same_nodes)
        return Result.of(record, self.model, input_files(graph, nodes))

    def cut(self, *, level: int | None = None, clusters: int | None = None) -> "Result":
        """The same fit, shown at another `level` or with exactly this many `clusters`.

        Nothing is fitted again. The new result's `apply` gives that grain too.
        """
        return Result.of(*cutting.cut(self, self.model, level, clusters), self.inputs)

    def classify(
        self,
        labels: Any,
        *,
        coverage: float = DEFAULT_COVERAGE,
        shares: Mapping[str, float] | None = None,
        label_all: bool = False,
    ) -> "Result":
        """A new result with classes predicted from labels for some nodes. Nothing is trained again.

        `labels` is a file or table with an id column, or a Series or mapping by id.
        """
        check_coverage(coverage)
        found = read_assignments(labels, self.graph, are_labels=True)
        values = found.values
        if copies := sorted(label_copies(self.graph, values)):
            raise InputError(
                f"The model was fitted on {listed(copies)}, which repeats these labels and would "
                "pass for skill. Fit again with the labels, or with that column ignored."
            )
        run = Run(self.model.settings.seed)
        options = LabelOptions(coverage, shares, label_all)
        record, model = pipeline.classify(self, self.model, values, options, run, found.notes)
        return Result.of(record, model, self.inputs + input_files(labels))

    def rank(
        self,
        label: object,
        count: int | None = None,
        *,
        precision: float | None = None,
        recall: float | None = None,
    ) -> pd.DataFrame:
        """The unlabelled rows of `nodes`, by falling `probability` of one class."""
        return ranked(self, label, count, precision, recall)

    @plain_torch()
    def suggest(self, count: int = 20, *, any_type: bool = False) -> pd.DataFrame:
        """The rows of `nodes` that are most worth labelling next, best first."""
        if count < 1:
            raise InputError(f"Ask for at least one node, not {count}.")
        generator = Run(self.model.settings.seed).generator("Suggestions")
        return self.nodes.iloc[worth_labelling(self, count, any_type, generator)]

    def links(
        self,
        ids: Any = None,
        per_node: int = linking.DEFAULT_PER_NODE,
        *,
        pairs: Any = None,
        suspect: bool = False,
        progress: Progress | None = None,
    ) -> pd.DataFrame:
        """Missing edges, as a table of `source`, `target`, `probability` and `reason`."""
        run = Run.on("cpu", self.model.settings.seed, progress)
        return linking.links(self, self.model, ids, per_node, pairs, suspect, run)

    def link_quality(self) -> dict[str, Any]:
        """How well `links` finds edges that it hid from itself, beside simple baselines."""
        return deepcopy(linking.link_model(self, self.model, Run(self.model.settings.seed)).quality)

    def explain(self, node: object, similar: int = 10, *, any_type: bool = False) -> Story:
        """Why the node with this id is where it is. The story prints as text."""
        return story_of(self, node, similar, any_type)

    def similar(self, node: object, count: int = 10, *, any_type: bool = False) -> pd.DataFrame:
        """The rows of `nodes` whose embeddings are most like this node's, with a `similarity`."""
        return similar_nodes(self, node, count, any_type)

    # Matplotlib and NetworkX are slow to import, so the methods below do it on first use.

    def plot(self, color: str = "cluster", *, ax: "Axes | None" = None) -> "Axes":
        """The report's map, coloured by a column of `nodes`."""
        from nodesure.report.plots import plot_map

        return plot_map(self, color, ax)

    def plot_clusters(self, *, ax: "Axes | None" = None) -> "Axes":
        """A bar for each of the largest clusters, divided by status."""
        from nodesure.report.plots import plot_clusters

        return plot_clusters(self, ax)

    def plot_curve(self, name: str, *, ax: "Axes | None" = None) -> "Axes":
        """One of the report's: `retention`, `reliability`, `merges` or `eigenvalues`."""
        from nodesure.report.plots import plot_curve

        return plot_curve(self, name, ax)

    def to_networkx(self, graph: Any = None, *, prefix: str = "") -> Any:
        """A NetworkX graph whose nodes carry the columns of `nodes`, each name after `prefix`.

        It is a copy of `graph`, whose keys are matched as text, or else the graph as it was read.
        """
        from nodesure.storage.export import to_networkx

        return to_networkx(self, graph, prefix)

    def to_graphml(self, path: str | Path, *, force: bool = False) -> None:
        """Write the graph with the columns of `nodes`, for Gephi or Cytoscape."""
        from nodesure.storage.export import write_graphml

        write_graphml(self, path, force, self.inputs)
