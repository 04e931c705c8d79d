"""Columns that merely repeat the labels, and would pass for skill."""

from dataclasses import replace

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.special import gammaln

from nodesure.arrays import Matrix, Texts, membership, renumbered, with_values
from nodesure.graph import Graph
from nodesure.preprocessing.columns.values import dense, text_of
from nodesure.reading.assemble import without_columns
from nodesure.reading.class_names import spelled_alike
from nodesure.reading.linking import linked_without
from nodesure.wording import listed

LEAST_AGREEMENT = 0.95  # a copy of the labels may have a few typos
LEAST_EVIDENCE = 7.0  # nats: a match that chance gives once in a thousand tables
MOST_SPELLINGS = 10  # of a class: a column with more values than that allows is no copy


def without_label_copies(graph: Graph, labels: Texts) -> Graph:
    """The graph without the columns that repeat `labels`, and with edges made without them."""
    known = np.flatnonzero(pd.notna(labels))
    if graph.types is not None and _is_recoding(graph.types[known], pd.factorize(labels[known])[0]):
        graph = replace(graph, types=None).with_notes("Types are not used: they repeat the labels.")
    copies = label_copies(graph, labels)
    if not copies:
        return graph
    use = "as features or to find neighbours" if graph.knn else "as features"
    note = f"Not used {use}, because they repeat the labels: {listed(copies)}."
    return linked_without(without_columns(graph, set(copies)), copies).with_notes(note)


def label_copies(graph: Graph, labels: Texts) -> list[str]:
    """The columns that repeat `labels`, among the features and those that made the edges."""
    copies = _copies(graph, labels)
    if graph.knn:
        points = graph.knn.points
        copies += _copies(points, labels[graph.rows_of(points.ids)])
    return list(dict.fromkeys(copies))


def _copies(graph: Graph, labels: Texts) -> list[str]:
    """As they are, recoded, or one-hot."""
    classes, distinct = pd.factorize(labels)
    known = np.flatnonzero(classes >= 0)
    if len(distinct) < 2 or not graph.columns:
        return []
    # A match on few labels may be chance. The commonest class and one node of each are free.
    sizes = np.bincount(classes[known])
    evidence = -np.sum((sizes - 1) * np.log(sizes / sizes.sum())) - np.log(len(graph.columns))
    suspects = [] if graph.table is None else list(graph.table.columns)
    numeric, one_hot = _numeric_suspects(graph, classes, sizes)
    copies = one_hot if evidence >= LEAST_EVIDENCE else []
    for name in suspects + numeric:
        values = text_of(graph, name)
        filled = known[pd.notna(values[known])]
        if len(filled) < max(2, len(known) / 2):
            continue
        written, own = values[filled], labels[filled]
        if len(pd.unique(written)) <= MOST_SPELLINGS * len(distinct):
            written, own = np.split(spelled_alike(np.r_[written, own]), 2)
        is_verbatim = np.mean(written == own) >= LEAST_AGREEMENT
        is_spelled_out = name in suspects or evidence >= 0
        if (is_verbatim and is_spelled_out) or (
            evidence >= LEAST_EVIDENCE and _is_recoding(written, classes[filled])
        ):
            copies.append(name)
    return copies


def _is_recoding(values: Texts, classes: np.ndarray) -> bool:
    """Each value stands for one class, and each class has one value."""
    pairs = sp.csr_array((np.ones(len(classes)), (pd.factorize(values)[0], classes)))
    agreeing = min(pairs.max(axis=0).sum(), pairs.max(axis=1).sum())
    by_chance = pairs.sum(axis=0).max()
    return bool(agreeing - by_chance >= LEAST_AGREEMENT * (len(classes) - by_chance) > 0)


def _numeric_suspects(
    graph: Graph, classes: np.ndarray, sizes: np.ndarray
) -> tuple[list[str], list[str]]:
    """Columns that the class mostly explains, and any full set of class indicators."""
    if graph.features is None:
        return [], []
    known = np.flatnonzero(classes >= 0)[:50_000]
    values = graph.features[known].astype(np.float64)
    if isinstance(values, np.ndarray):
        values = np.nan_to_num(values)
    else:
        values.data = np.nan_to_num(values.data)
    members = membership(classes[known], len(sizes), np.float64).T
    counts = np.maximum(members.sum(axis=1), 1)
    sums = sp.csr_array(members @ values)
    overall = sums.sum(axis=0) ** 2 / len(known)
    total = (values * values).sum(axis=0) - overall
    between = (sums * sums).T @ (1 / counts) - overall
    explained = np.flatnonzero((total > 1e-9) & (between > 0.5 * total))
    names = np.array(graph.numeric_columns, dtype=object)[explained]
    means = dense(sums[:, explained]) / counts[:, None]
    is_indicator = (between[explained] > 0.9999 * total[explained]) & (
        (means != 0).sum(axis=0) == 1
    )
    indicated = np.abs(means[:, is_indicator]).argmax(axis=0)
    is_exclusive = _exclusive(graph.features[:50_000, explained[is_indicator]], indicated)
    covered = np.unique(indicated[is_exclusive])
    surprise = _surprise(counts[covered], (values != 0).sum(axis=0), len(known))
    is_full = len(covered) >= len(sizes) - 1 and surprise >= LEAST_EVIDENCE
    one_hot = is_indicator.copy()
    one_hot[is_indicator] = is_exclusive & is_full
    return list(names[~one_hot]), list(names[one_hot])


def _exclusive(indicators: Matrix, indicated: np.ndarray) -> np.ndarray:
    """Whether each column has, for every other class, an indicator that it shares no node with.

    Words that fit the labelled nodes by chance meet on the other nodes. A one-hot set never does.
    """
    marks = sp.csr_array(indicators)
    marks = with_values(marks, np.nan_to_num(marks.data) != 0)
    classes = renumbered(indicated)
    met = sp.coo_array((marks.T @ marks) @ membership(classes, classes.max(initial=0) + 1))
    meets_all = (met.data == np.bincount(classes)[met.col]) & (met.col != classes[met.row])
    return ~np.isin(np.arange(len(classes)), met.row[meets_all])


def _surprise(sizes: np.ndarray, n_marked: np.ndarray, n: int) -> float:
    """In nats, that classes of these `sizes` among n nodes each have a column that marks just them.

    A column that marks s nodes fits a class of s by chance once in C(n, s), and any of the columns
    may be the one. So a rare word that fits a class of one or two says nothing.
    """
    ways = gammaln(n + 1) - gammaln(sizes + 1) - gammaln(n - sizes + 1)
    tries = (n_marked == sizes[:, None]).sum(axis=1).clip(min=1)
    return float((ways - np.log(tries)).clip(min=0).sum())
