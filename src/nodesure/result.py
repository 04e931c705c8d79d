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
from nodesure.runtime.heap import release_memory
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
    """`nodes` has a row per node, and `embeddings`, `memberships` and `spread` follow its order.

    The methods' examples go on from this one.

    Examples
    --------
    >>> import networkx as nx
    >>> import nodesure
    >>> club = nx.karate_club_graph()
    >>> result = nodesure.fit(club, clusters=2)
    >>> labels = {node: club.nodes[node]["club"] for node in range(0, 34, 2)}
    """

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
        """Write the result folder, whole or not at all.

        Parameters
        ----------
        path : a new or empty folder.
        force : replace an earlier result there.
        progress : a `Progress`, which is told how the work goes.

        Examples
        --------
        >>> result.save("run")
        >>> Path("run/report.html").is_file()
        True
        """
        release_memory()
        with atomic_folder(path, force, self.inputs) as folder, ThreadPoolExecutor(1) as pool:
            # The page is made while the arrays go to the disk.
            model = pool.submit(save_model, folder / MODEL_FILE, self.model)
            tables = pool.submit(write_record, self, folder)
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

        Parameters
        ----------
        graph, nodes, **reading : the whole graph, as for `read_graph`.
        same_nodes : whether an id that the model knows is the same node. Left out, its features
            and edges decide.
        device : "auto", "cpu", "cuda" or "cuda:N".
        progress : a `Progress`, which is told how the work goes.

        Examples
        --------
        >>> grown = nx.compose(club, nx.Graph([(34, 0), (34, 1)]))
        >>> result.apply(grown).nodes.query("new")["id"].tolist()
        ['34']
        """
        run = Run.on(device, self.model.settings.seed, progress)
        record = pipeline.apply(self.model, read_graph(graph, nodes, **reading), run, same_nodes)
        return Result.of(record, self.model, input_files(graph, nodes))

    def cut(self, *, level: int | None = None, clusters: int | None = None) -> "Result":
        """The same fit at another grain, without fitting again. Its `apply` gives that grain too.

        Parameters
        ----------
        level : one of `levels`; 1 is the coarsest.
        clusters : exactly this many, in place of `level`.

        Examples
        --------
        >>> len(result.cut(clusters=1).clusters)
        1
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
        """A new result with classes predicted from labels for some nodes, without fitting again.

        Parameters
        ----------
        labels : a file or table with an id column, or a Series or mapping by id.
        coverage : how often a label set holds the true class.
        shares : classes' true shares of the nodes, where the labels hold them in other proportions.
        label_all : give a label even to nodes that are unlike every labelled class.

        Examples
        --------
        >>> labelled = result.classify(labels)
        >>> labelled.nodes["label"][[1, 33]].tolist()
        ['Mr. Hi', 'Officer']
        >>> labelled.probabilities.columns.tolist()
        ['id', 'probability_Mr. Hi', 'probability_Officer']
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
        """The rows of `nodes` that have no given label, by falling `probability` of one class.

        With `precision` or `recall`, the table's `attrs` hold the cut and its held-out figures.

        Parameters
        ----------
        label : the class.
        count : at most this many rows.
        precision : stop where this share of the list is of the class, going by held-out labels.
        recall : or stop where the list holds this share of the class.

        Examples
        --------
        >>> likeliest = result.classify(labels).rank("Officer", 3)
        >>> {club.nodes[int(node)]["club"] for node in likeliest["id"]}
        {'Officer'}
        """
        return ranked(self, label, count, precision, recall)

    @plain_torch()
    def suggest(self, count: int = 20, *, any_type: bool = False) -> pd.DataFrame:
        """The rows of `nodes` that are most worth labelling next, best first.

        Parameters
        ----------
        count : how many.
        any_type : also nodes of types that have no labels.

        Examples
        --------
        >>> len(result.suggest(5))
        5
        """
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
        """Each node's likeliest missing edges, as `source`, `target`, `probability` and `reason`.

        A probability supposes that the graph lacks one in ten of its true edges, at random. The
        first call learns from the graph's own edges, and later calls reuse that.

        Parameters
        ----------
        ids : the nodes to answer for, or None for all.
        per_node : how many for each.
        pairs : judge these instead: a file, a table or a list with two ids in each row.
        suspect : list the nodes' existing edges instead, the least likely first.
        progress : a `Progress`, which is told how the work goes.

        Examples
        --------
        >>> result.links([0, 33], per_node=2)["source"].tolist()
        ['0', '0', '33', '33']
        >>> result.links(pairs=[(0, 33)])["reason"].tolist()
        ['4 neighbours in common']
        >>> len(result.links(suspect=True))
        78
        """
        run = Run.on("cpu", self.model.settings.seed, progress)
        return linking.links(self, self.model, ids, per_node, pairs, suspect, run)

    def link_quality(self) -> dict[str, Any]:
        """How well `links` finds edges that it hid from itself, beside simple baselines.

        Examples
        --------
        >>> sorted(result.link_quality())
        ['auc', 'baselines', 'expected', 'found', 'hidden', 'per_node']
        """
        return deepcopy(linking.link_model(self, self.model, Run(self.model.settings.seed)).quality)

    def explain(self, node: object, similar: int = 10, *, any_type: bool = False) -> Story:
        """Why a node is where it is. The story prints as text.

        Parameters
        ----------
        node : an id, or a name that only one node has.
        similar : how many similar nodes to name.
        any_type : also nodes of other types than its own.

        Examples
        --------
        >>> "cluster" in str(result.explain(0))
        True
        """
        return story_of(self, node, similar, any_type)

    def similar(self, node: object, count: int = 10, *, any_type: bool = False) -> pd.DataFrame:
        """The rows of `nodes` whose embeddings are most like this node's, with a `similarity`.

        Parameters
        ----------
        node : an id, or a name that only one node has.
        count : how many.
        any_type : also nodes of other types than its own.

        Examples
        --------
        >>> result.similar(0, 3)["similarity"].is_monotonic_decreasing
        True
        """
        return similar_nodes(self, node, count, any_type)

    # Matplotlib and NetworkX are slow to import, so the methods below do it on first use.

    def plot(self, color: str = "cluster", *, ax: "Axes | None" = None) -> "Axes":
        """The report's map.

        Parameters
        ----------
        color : the column of `nodes` to colour it by.
        ax : the Matplotlib axes to draw on, or None for new ones.

        Examples
        --------
        >>> result.plot("confidence").figure.savefig("map.png")
        """
        from nodesure.report.plots import plot_map

        return plot_map(self, color, ax)

    def plot_clusters(self, *, ax: "Axes | None" = None) -> "Axes":
        """A bar for each of the largest clusters, divided by status.

        Parameters
        ----------
        ax : the Matplotlib axes to draw on, or None for new ones.

        Examples
        --------
        >>> result.plot_clusters().figure.savefig("clusters.png")
        """
        from nodesure.report.plots import plot_clusters

        return plot_clusters(self, ax)

    def plot_curve(self, name: str, *, ax: "Axes | None" = None) -> "Axes":
        """One of the report's curves.

        Parameters
        ----------
        name : "retention" or "reliability", which need labels; "merges" or "eigenvalues".
        ax : the Matplotlib axes to draw on, or None for new ones.

        Examples
        --------
        >>> result.classify(labels).plot_curve("retention").figure.savefig("retention.png")
        """
        from nodesure.report.plots import plot_curve

        return plot_curve(self, name, ax)

    def to_networkx(self, graph: Any = None, *, prefix: str = "") -> Any:
        """A NetworkX graph whose nodes carry the columns of `nodes`.

        Parameters
        ----------
        graph : one to copy, whose keys are matched as text. Left out, the graph as it was read.
        prefix : put before each column's name.

        Examples
        --------
        >>> "nodesure_cluster" in result.to_networkx(club, prefix="nodesure_").nodes[0]
        True
        """
        from nodesure.storage.export import to_networkx

        return to_networkx(self, graph, prefix)

    def to_graphml(self, path: str | Path, *, force: bool = False) -> None:
        """Write the graph with the columns of `nodes`, for Gephi or Cytoscape.

        Parameters
        ----------
        path : the file to write.
        force : replace it if it exists.

        Examples
        --------
        >>> result.to_graphml("club.graphml")
        >>> nx.read_graphml("club.graphml").number_of_edges()
        78
        """
        from nodesure.storage.export import write_graphml

        write_graphml(self, path, force, self.inputs)
