"""The functions that users call."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from nodesure import api
from nodesure.errors import InputError
from nodesure.graph import Graph
from nodesure.reading.cells import COORDINATES, Cells, Keys, look_up
from nodesure.reading.libraries import library_of
from nodesure.reading.options import ReadOptions
from nodesure.reading.read import read_graph
from nodesure.result import Result
from nodesure.storage.atomic import check_output
from nodesure.tl.annotation import annotate, name_within
from nodesure.wording import listed, quoted

KEY = "nodesure"


def fit(
    adata: Any,
    clusters: int | None = None,
    *,
    labels: str | None = None,
    restrict_to: tuple[str, Iterable[Any]] | None = None,
    batch_key: str | None = None,
    use_rep: str | None = None,
    n_pcs: int | None = None,
    layer: str | None = None,
    neighbors_key: str | None = None,
    obsp: str | None = None,
    spatial: bool | str = False,
    key_added: str | None = None,
    random_state: int = 0,
    out: str | Path | None = None,
    force: bool = False,
    copy: bool = False,
    **options: Any,
) -> Any:
    """Cluster cells at several levels, and say how sure each cell's cluster is.

    With no options, the clusters are those of `nodesure.fit(adata)`.

    Parameters
    ----------
    adata
        An AnnData. Without a neighbour graph, its cells are linked by their place in
        `obsm["spatial"]` if it has that, and else by their features.
    clusters
        Exactly this many. By default the data decide.
    labels
        A column of `obs` with a class for some cells, to be spread to the others.
    restrict_to
        A column of `obs` and some of its values. Only those cells are clustered; as in scanpy,
        their clusters are named like `"T,0"`, and the other cells keep that column's value.
    batch_key
        A column of `obs`, such as the donor, that must not shape the clusters. Unless a graph is
        named, the neighbours are found again across batches. In tissue, it names the sections.
    use_rep
        The features: a key of `obsm`, or `"X"`. By default, what the neighbours were built on.
    n_pcs
        Use only this many leading columns of the features.
    layer
        A key of `layers`, to use as the features in place of `X`.
    neighbors_key, obsp
        Another graph: the `key_added` of `scanpy.pp.neighbors`, or a key of `obsp`.
    spatial
        Find tissue domains: link cells by their place in `obsm["spatial"]`, or in this key.
    key_added
        The stem of the keys that are set: `"nodesure"`, or `"nodesure_R"` with `restrict_to`.
    random_state
        The seed.
    out, force
        Also write a result folder here, and whether it may replace an earlier one.
    copy
        Annotate and return a copy, and leave `adata` as it is.
    **options
        Further options of `nodesure.fit`, such as `resolution`.

    Returns
    -------
    The copy, or None. Sets `obs[key]`, `obs[f"{key}_confidence"]` and likewise the other columns
    of `Result.nodes`; `obs[f"{key}_cluster_1"]` and so on for each level, with their confidences
    in `obsm[f"{key}_confidence"]`; `obsm[f"X_{key}"]`; `uns[key]`, whose tables name each
    cluster's genes; and `uns[f"dendrogram_{key}"]` for scanpy's plots.

    Examples
    --------
    >>> import nodesure, scanpy as sc
    >>> adata = sc.datasets.pbmc68k_reduced()
    >>> nodesure.tl.fit(adata, 5)
    >>> list(adata.obs["nodesure"].cat.categories)
    ['0', '1', '2', '3', '4']
    """
    if out:
        check_output(out, force)
    keys = _keys(adata, use_rep, n_pcs, layer, neighbors_key, obsp, spatial)
    cells = adata if restrict_to is None else adata[_within(adata, *restrict_to)]
    graph, params = _read(cells, keys, batch_key)
    known = None if labels is None else look_up(cells, "obs", labels)
    result = api.fit(graph, clusters=clusters, labels=known, seed=random_state, **options)
    params |= {"clusters": clusters, "labels": labels, "random_state": random_state}
    params |= {name: value for name, value in options.items() if np.isscalar(value)}
    if restrict_to is None:
        return _finished(adata, result, key_added or KEY, params, out, force, copy)
    key, parents = key_added or f"{KEY}_R", adata.obs[restrict_to[0]].copy()
    params["restrict_to"] = restrict_to[0]
    annotated = _finished(adata, result, key, params, out, force, copy)
    name_within(annotated if copy else adata, key, parents, adata.obs_names.isin(cells.obs_names))
    return annotated


def audit(
    adata: Any,
    groupby: str,
    *,
    batch_key: str | None = None,
    use_rep: str | None = None,
    n_pcs: int | None = None,
    layer: str | None = None,
    neighbors_key: str | None = None,
    obsp: str | None = None,
    spatial: bool | str = False,
    key_added: str | None = None,
    random_state: int = 0,
    out: str | Path | None = None,
    force: bool = False,
    copy: bool = False,
    **options: Any,
) -> Any:
    """Say how far to trust clusters that were made elsewhere.

    Parameters
    ----------
    adata
        An AnnData.
    groupby
        The column of `obs` with the clusters. It stays as it is.
    batch_key, use_rep, n_pcs, layer, neighbors_key, obsp, spatial
        The batches, the features and the graph, as in `fit`.
    key_added
        The stem of the keys that are set; by default `f"{groupby}_audit"`.
    random_state, out, force, copy
        As in `fit`.
    **options
        Further options of `nodesure.audit`, such as `device`.

    Returns
    -------
    The copy, or None. Sets the keys that `fit` sets.

    Examples
    --------
    >>> import nodesure, scanpy as sc
    >>> adata = sc.datasets.pbmc68k_reduced()
    >>> nodesure.tl.audit(adata, "louvain")
    >>> adata.uns["louvain_audit"]["clusters"][["stability", "parts", "same_as"]].shape
    (11, 3)
    """
    key = key_added or f"{groupby}_audit"
    if key == groupby:
        raise InputError(f"key_added={quoted(key)} would replace the clusters. Choose another.")
    if out:
        check_output(out, force)
    keys = _keys(adata, use_rep, n_pcs, layer, neighbors_key, obsp, spatial)
    graph, params = _read(adata, keys, batch_key)
    result = api.audit(graph, look_up(adata, "obs", groupby), seed=random_state, **options)
    params |= {"groupby": groupby, "random_state": random_state}
    return _finished(adata, result, key, params, out, force, copy)


def apply(
    adata: Any,
    reference: Any,
    *,
    labels: Any = None,
    batch_key: str | None = None,
    use_rep: str | None = None,
    layer: str | None = None,
    neighbors_key: str | None = None,
    obsp: str | None = None,
    spatial: bool | str = False,
    key_added: str = KEY,
    out: str | Path | None = None,
    force: bool = False,
    copy: bool = False,
    **options: Any,
) -> Any:
    """Give other cells a reference's clusters and labels. An unknown type gets no label.

    Parameters
    ----------
    adata
        The query: an AnnData whose `X` was prepared as the reference's was. The reference's
        components are computed from its genes, unless it has them already.
    reference
        A result folder from `fit(out=)`, a `Result`, or an AnnData. An AnnData is fitted first,
        with the options that `fit` noted in its `uns[key_added]`, and is left as it is.
    labels
        The reference's cell types, if its fit had none: a Series, or a column of an AnnData.
    batch_key
        The query's batches, for a reference that was fitted with batches. A batch of a new name
        is aligned to the reference.
    use_rep, layer, neighbors_key, obsp, spatial
        The query's features and graph, as in `fit`.
    key_added, out, force, copy
        As in `fit`.
    **options
        Further options of `Result.apply`, such as `device`.

    Returns
    -------
    The copy, or None. Sets the keys that `fit` sets, in the reference's numbers and space. With
    labels, `obs[f"{key}_label"]` is missing for a cell that is unlike every labelled type.

    Examples
    --------
    >>> import nodesure, scanpy as sc
    >>> adata = sc.datasets.pbmc68k_reduced()
    >>> reference, query = adata[:500].copy(), adata[500:].copy()
    >>> nodesure.tl.apply(query, reference, labels="bulk_labels")
    >>> query.obs["nodesure_label"].mode()[0]
    'Dendritic'
    """
    if out:
        check_output(out, force)
    keys = _keys(adata, use_rep, None, layer, neighbors_key, obsp, spatial)
    graph, params = _read(adata, keys, batch_key)
    fitted = _fitted(reference, key_added, labels)
    result = fitted.apply(graph, same_nodes=options.pop("same_nodes", False), **options)
    return _finished(adata, result, key_added, params, out, force, copy)


def _keys(
    adata: Any,
    use_rep: str | None,
    n_pcs: int | None,
    layer: str | None,
    neighbors_key: str | None,
    obsp: str | None,
    spatial: bool | str,
) -> Keys:
    if library_of(adata) != "anndata":
        raise InputError(
            f"nodesure.tl takes AnnData. Give a {type(adata).__name__} to nodesure.fit."
        )
    if sum(map(bool, (neighbors_key, obsp, spatial))) > 1:
        raise InputError("Give only one of neighbors_key, obsp and spatial.")
    if neighbors_key:
        obsp = look_up(adata, "uns", neighbors_key)["connectivities_key"]
    return Keys(use_rep, layer, n_pcs, obsp, COORDINATES if spatial is True else spatial or None)


def _read(adata: Any, keys: Keys, batch_key: str | None) -> tuple[Graph, dict[str, Any]]:
    """The graph, and the keys that it came from."""
    if batch_key:
        look_up(adata, "obs", batch_key)
    cells = Cells.of(adata, ReadOptions(batch=batch_key), keys)
    return read_graph(cells, batch=batch_key), asdict(cells.keys) | {"batch_key": batch_key}


def _within(adata: Any, column: str, values: Iterable[Any]) -> np.ndarray:
    found = look_up(adata, "obs", column).astype(str)
    wanted = [str(value) for value in ([values] if np.isscalar(values) else values)]
    if not wanted or set(wanted).difference(found):
        raise InputError(
            f"restrict_to needs values of adata.obs[{quoted(column)}], which are "
            f"{listed(sorted(set(found)), 12)}; it has {listed(wanted) or 'none'}."
        )
    return np.asarray(found.isin(wanted))


def _fitted(reference: Any, key: str, labels: Any) -> Result:
    if library_of(reference) != "anndata":
        if isinstance(labels, str):
            raise InputError(f"A result has no obs. Give labels=reference.obs[{quoted(labels)}].")
        result = reference if isinstance(reference, Result) else api.load(reference)
        return result if labels is None else result.classify(labels)
    noted = reference.uns.get(key, {}).get("params", {})
    options = {name: np.asarray(value).item() for name, value in noted.items()}
    if "restrict_to" in options or "groupby" in options:
        raise InputError(f"For the reference's {quoted(key)}, give the folder that out= wrote.")
    keys = Keys(**{name: options.pop(name, None) for name in asdict(Keys())})
    graph, _ = _read(reference, keys, options.pop("batch_key", None))
    fitted_with, seed = options.pop("labels", None), options.pop("random_state", 0)
    labels = fitted_with if labels is None else labels
    known = look_up(reference, "obs", labels) if isinstance(labels, str) else labels
    return api.fit(graph, labels=known, seed=seed, **options)


def _finished(
    adata: Any,
    result: Result,
    key: str,
    params: dict[str, Any],
    out: str | Path | None,
    force: bool,
    copy: bool,
) -> Any:
    if out:
        result.save(out, force=force)
    adata = adata.copy() if copy else adata
    annotate(adata, result, key, params)
    return adata if copy else None
