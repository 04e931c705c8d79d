"""A whole fitted model, and the two jobs that end in a record: fitting it and applying it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from nodesure.arrays import Integers, Mask, Texts
from nodesure.clusters.edges import Edges
from nodesure.config import Settings
from nodesure.errors import InputError, TrainingError
from nodesure.graph import Graph
from nodesure.labels.classifier import Classifier
from nodesure.labels.labelling import LabelOptions, classified, with_labels
from nodesure.lazy_rows import LazyRows, in_memory
from nodesure.methods.choice import Method
from nodesure.methods.job import FEATURES
from nodesure.methods.sharing import NOT_FINITE, Outcome, Task, lead
from nodesure.pipeline import numbering
from nodesure.pipeline.changes import with_changes
from nodesure.pipeline.recognition import Fingerprints, KnownNodes, Recognition, recognise
from nodesure.preprocessing.columns.typed import TypedBlocks
from nodesure.preprocessing.encoding import ColumnEncoder, EncodedColumns, describe_columns
from nodesure.presets import VGECLE_METHODS
from nodesure.reading.linking import linked_without
from nodesure.record import Record
from nodesure.runtime.run import Run
from nodesure.runtime.torch_state import plain_torch
from nodesure.tabulation import summary
from nodesure.tabulation.levels import Levels
from nodesure.tabulation.tables import tabulated
from nodesure.tabulation.warnings import drift_warnings, result_warnings
from nodesure.wording import counted

TABLES, LABELS = "Tables", "Labels"


@dataclass(frozen=True, eq=False)
class Model:
    """All that `apply` needs, as plain data."""

    settings: Settings
    ids: Texts  # the nodes that it was fitted on
    columns: ColumnEncoder | None
    method: Method
    levels: Levels
    # A row for each of `ids`. A format-1 model file on its own has neither.
    given: Mask | None  # after an audit: the cluster came from the audited clustering
    fingerprints: Fingerprints | None
    classifier: Classifier | None = None
    validation: dict[str, Any] | None = None  # how the classifier did on held-out labels

    def unused_columns(self, graph: Graph) -> set[str]:
        return set(graph.columns).difference(self.columns.columns if self.columns else ())


@plain_torch()
def fit(
    graph: Graph,
    settings: Settings,
    run: Run,
    given: Texts | None = None,
    earlier: Record | None = None,
    labels: Texts | None = None,
    same_nodes: bool | None = None,
) -> tuple[Record, Model]:
    """`given` is a clustering to audit, and `earlier` a run whose numbers to keep."""
    names = codes = None
    if given is not None:
        codes, names = _numbered(given)
        settings = replace(settings, clusters=len(names))
    with run.timed(FEATURES):
        is_edges_alone = settings.method in VGECLE_METHODS
        lazily = _may_be_lazy(settings, run, graph)
        encoder, columns = (
            (None, None) if is_edges_alone else ColumnEncoder.fit_transform(graph, lazily)
        )
    described = {} if is_edges_alone else describe_columns(graph, encoder)
    run.progress.read(graph, described)
    _check(graph, columns, settings, run)
    rows = numbering.earlier_rows(earlier, graph, encoder, columns, same_nodes) if earlier else None
    method, findings, run = lead(Task(settings, given=codes), graph, columns, run)

    assert method is not None and findings.placement is not None
    extra: dict[str, Any] = {"command": "fit" if given is None else "audit"}
    with run.timed(TABLES):
        (groups, shown), pieces = method.hierarchy.levels(settings), findings.placement.pieces
        levels = numbering.named(groups, shown, pieces, {} if names is None else {shown: names})
        if earlier and rows is not None:
            levels, extra["match"] = numbering.matched(levels, pieces, earlier, rows)
    is_given, fingerprints = None if codes is None else codes >= 0, Fingerprints.of(graph, columns)
    model = Model(settings, graph.ids, encoder, method, levels, is_given, fingerprints)
    record = _record(model, graph, columns, described, findings, run)
    record.summary.update(extra)
    if earlier and rows is not None:
        record = with_changes(record, earlier, rows)
    if labels is None:
        return record, model
    return classify(record, model, labels, LabelOptions(settings.coverage), run)


@plain_torch()
def classify(
    record: Record,
    model: Model,
    labels: Texts,
    options: LabelOptions,
    run: Run,
    notes: Iterable[str] = (),
) -> tuple[Record, Model]:
    """`notes` say what reading the labels changed."""
    with run.timed(LABELS):
        matrix = model.columns.transform(record.graph).matrix if model.columns else None
        record, classifier, validation = classified(
            _with_embeddings(record), matrix, labels, options, run.generator(LABELS), notes
        )
    seconds = record.summary["seconds"] | {LABELS.lower(): round(run.seconds[LABELS], 3)}
    record = replace(record, summary=record.summary | {"seconds": seconds})
    return record, replace(model, classifier=classifier, validation=validation)


@plain_torch()
def apply(model: Model, graph: Graph, run: Run, same_nodes: bool | None = None) -> Record:
    """`same_nodes` says outright whether an id that the model knows is the node that it knows."""
    is_typed = model.columns and isinstance(model.columns.blocks, TypedBlocks)
    if is_typed or (model.classifier and model.classifier.types):
        graph = graph.with_proposed_types()  # a small graph has too few edges to confirm them
    graph = model.columns.with_own_columns(graph) if model.columns else graph
    described = describe_columns(graph, model.columns) if model.columns else {}
    run.progress.read(graph, described)
    graph, columns = replace(graph, labels=None), None
    with run.timed(FEATURES):
        if model.columns:
            if not model.columns.finds_columns_in(graph):
                raise InputError(
                    f"The model uses {counted(len(model.columns.columns), 'feature column')}, and "
                    "this graph has none of them. Give its node table with --nodes."
                )
            graph = linked_without(graph, model.unused_columns(graph))
            columns = model.columns.transform(graph, _may_be_lazy(model.settings, run, graph))
        clusters = model.method.hierarchy.node_clusters
        known = KnownNodes(
            model.ids, None if clusters is None else clusters + 1, model.fingerprints
        )
        found = recognise(known, graph, columns, same_nodes)
    _check_placeable(model, found)
    task = Task(model.settings, model.method, _given_clusters(model, found.rows), found.rows)
    _, findings, run = lead(task, graph, columns, run)
    is_new = found.rows < 0
    if model.columns and model.columns.components and (placement := findings.placement):
        strange = model.columns.components.foreignness(graph) * is_new
        placement = replace(placement, foreignness=np.maximum(placement.foreignness, strange))
        findings = findings._replace(placement=placement)
    record = _record(model, graph, columns, described, findings, run)
    record.summary.update(command="apply", new_nodes=int(is_new.sum()))
    assert record.placement is not None
    edges = Edges.of(graph, model.settings.recipe, model.method.hierarchy.relation_weights).positive
    record.summary["warnings"] += drift_warnings(edges, model.method.hierarchy, record.placement)
    if same_nodes is None:
        record.summary["warnings"] += _identity_warnings(found)
    if model.classifier and model.validation:
        classifier = _restricted(model.classifier, graph.ids[~is_new])
        matrix = in_memory(columns.matrix) if columns else None
        record = with_labels(_with_embeddings(record), matrix, classifier, model.validation)
    return replace(record, nodes=record.nodes.assign(new=is_new))


def _may_be_lazy(settings: Settings, run: Run, graph: Graph) -> bool:
    """The papers' models take all rows at once, and rows in memory are dealt ready encoded."""
    is_shared = run.ranks.size == 1 or isinstance(graph.features, LazyRows)
    return settings.method == "auto" and is_shared


def _with_embeddings(record: Record) -> Record:
    return replace(record, embeddings=in_memory(record.embeddings))


def _check_placeable(model: Model, found: Recognition) -> None:
    if found.n_recognised or not model.method.rests_on_ids:
        return
    cause = "This model places nodes by their edges to those that it was fitted on"
    if not found.n_shared_ids:
        raise InputError(f"{cause}, and this graph shares no id with them. Fit it anew.")
    raise InputError(
        f"{cause}. {found.doubt} Fit it anew or, if they are the same nodes, give --same-nodes."
    )


def _identity_warnings(found: Recognition) -> list[str]:
    if found.n_recognised < found.n_shared_ids:
        return [f"{found.doubt} If they are the same nodes, give --same-nodes."]
    if found.n_shared_ids and not found.is_checked:
        return [
            "This model knows its nodes by id alone, so every id that it knows was taken for the "
            "same node. For another sample, give --other-nodes."
        ]
    return []


def _given_clusters(model: Model, known: Integers) -> Integers | None:
    """An audited clustering still holds for the nodes that it was about."""
    clusters = model.method.hierarchy.node_clusters
    if model.given is None or clusters is None:
        return None
    given = np.where((known >= 0) & model.given[known], clusters[known], -1)
    return given if (given >= 0).any() else None


def _restricted(classifier: Classifier, ids: Texts) -> Classifier:
    """With given labels for these nodes only."""
    kept = pd.Index(classifier.known_ids).isin(ids)
    return replace(
        classifier,
        known_ids=classifier.known_ids[kept],
        known_classes=classifier.known_classes[kept],
    )


def _numbered(given: Texts) -> tuple[Integers, np.ndarray]:
    """Codes, and names in order. Names that are all plain whole numbers become numbers."""
    known = pd.Series(given[pd.notna(given)], dtype=str)
    if known.nunique() < 2:
        raise InputError("The clustering needs at least two clusters among the graph's nodes.")
    names = np.unique(known.to_numpy(dtype=object))
    if known.str.fullmatch(r"0|-?[1-9]\d{0,17}").all():
        names = np.sort(names.astype(np.int64))
    return pd.Index(names.astype(str)).get_indexer(pd.Index(given)).astype(np.int64), names


def _check(graph: Graph, columns: EncodedColumns | None, settings: Settings, run: Run) -> None:
    wanted, size = settings.clusters or 1, settings.min_cluster_size or 1
    if graph.n_nodes < max(2, run.ranks.size):
        raise InputError(
            f"The graph has only {counted(graph.n_nodes, 'node')}: too few to cluster."
        )
    if wanted * size > graph.n_nodes:
        each = f" of at least {size:,} nodes" if size > 1 else ""
        raise InputError(
            f"{counted(graph.n_nodes, 'node')} cannot form {counted(wanted, 'cluster')}{each}. "
            "Ask for fewer."
        )
    if run.ranks.size > 1 and settings.method != "auto":
        raise InputError("Only --method auto runs on several machines.")
    if columns is None and not graph.n_edges:
        raise InputError(
            "The graph has no edges and no usable features, so there is nothing to learn."
        )


def _record(
    model: Model,
    graph: Graph,
    columns: EncodedColumns | None,
    described: dict[str, str],
    findings: Outcome,
    run: Run,
) -> Record:
    embeddings, spread, cmds, placement = findings
    settings, hierarchy = model.settings, model.method.hierarchy
    assert placement is not None
    if not np.isfinite(placement.chances.sum()):
        raise TrainingError(NOT_FINITE)
    with run.timed(TABLES):
        tables = tabulated(graph, columns, hierarchy, placement, model.levels, settings.recipe)
    if cmds is not None:
        tables.nodes.insert(tables.nodes.columns.get_loc("novelty"), "cmds", cmds)
    warnings = result_warnings(hierarchy, placement, settings.clusters, tables.clusters)
    account = {
        "nodes": graph.n_nodes,
        "edges": graph.n_edges,
        "features": len(model.columns.columns) if model.columns else 0,
        **summary.of_level(tables, model.levels),
        "warnings": [*(columns.notices if columns else ()), *warnings],
        **summary.of_run(graph, described, settings, hierarchy, model.method.evidence, run),
    }
    arrays: dict[str, Any] = {"embeddings": embeddings, "spread": spread}
    return Record(graph, summary=account, placement=placement, **arrays, **tables._asdict())
