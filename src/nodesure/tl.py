"""`fit` and `audit` for AnnData, by scanpy's conventions."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nodesure import api
from nodesure.errors import InputError
from nodesure.graph import Graph
from nodesure.reading.objects import library_of
from nodesure.reading.read import read_graph
from nodesure.result import Result
from nodesure.storage.atomic import check_output
from nodesure.wording import listed, quoted

MOST_UNREDUCED = 50  # up to this many variables, scanpy finds neighbours in X and not in X_pca


def fit(
    adata: Any,
    clusters: int | None = None,
    *,
    labels: str | None = None,
    use_rep: str | None = None,
    layer: str | None = None,
    neighbors_key: str | None = None,
    obsp: str | None = None,
    key_added: str = "nodesure",
    random_state: int = 0,
    out: str | Path | None = None,
    force: bool = False,
    copy: bool = False,
    **options: Any,
) -> Any:
    """Cluster the cells on their neighbour graph. Returns a copy if `copy`, else None.

    The features are `obsm[use_rep]`, `layers[layer]` or, with `use_rep="X"`, `X`; by default
    those that the neighbours were built on. `labels` is a column of `obs` with a class for some
    cells. `out` also writes a result folder. Further options are those of `nodesure.fit`.

    Sets `obs[key_added]`, `obs[f"{key_added}_confidence"]` and likewise the other columns of
    `Result.nodes`, `obsm[f"X_{key_added}"]`, and `uns[key_added]`. Each level's clusters are in
    `obs[f"{key_added}_cluster_1"]` and so on, and their confidences in
    `obsm[f"{key_added}_confidence"]`. Where `Result.nodes` has the cluster -1, `obs` has none.
    """
    if out:
        check_output(out, force)
    graph, params = _read(adata, use_rep, layer, neighbors_key, obsp)
    known = None if labels is None else _look_up(adata, "obs", labels)
    result = api.fit(graph, clusters=clusters, labels=known, seed=random_state, **options)
    if out:
        result.save(out, force=force)
    adata = adata.copy() if copy else adata
    params |= {"clusters": clusters, "labels": labels, "random_state": random_state}
    _annotate(adata, result, key_added, params)
    return adata if copy else None


def audit(
    adata: Any,
    groupby: str,
    *,
    use_rep: str | None = None,
    layer: str | None = None,
    neighbors_key: str | None = None,
    obsp: str | None = None,
    key_added: str | None = None,
    random_state: int = 0,
    out: str | Path | None = None,
    force: bool = False,
    copy: bool = False,
    **options: Any,
) -> Any:
    """Say how far to trust the clusters in `obs[groupby]`, which stays as it is.

    The options and the keys that are set are those of `fit`. `key_added` is by default
    `f"{groupby}_audit"`, so that `uns[groupby]` stays too.
    """
    key = key_added or f"{groupby}_audit"
    if key == groupby:
        raise InputError(f"key_added={quoted(key)} would replace the clusters. Choose another.")
    if out:
        check_output(out, force)
    graph, params = _read(adata, use_rep, layer, neighbors_key, obsp)
    result = api.audit(graph, _look_up(adata, "obs", groupby), seed=random_state, **options)
    if out:
        result.save(out, force=force)
    adata = adata.copy() if copy else adata
    _annotate(adata, result, key, params | {"groupby": groupby, "random_state": random_state})
    return adata if copy else None


def _look_up(adata: Any, slot: str, key: str, remedy: str = "") -> Any:
    held = getattr(adata, slot)
    if key not in held:
        others = listed(list(held), 12) or "nothing"
        raise InputError(f"adata.{slot} has no {quoted(key)}; it holds {others}.{remedy}")
    return held[key]


def _read(
    adata: Any, use_rep: str | None, layer: str | None, neighbors_key: str | None, obsp: str | None
) -> tuple[Graph, dict[str, Any]]:
    """The graph, and the keys that it came from."""
    if library_of(adata) != "anndata":
        raise InputError(
            f"nodesure.tl takes AnnData. Give a {type(adata).__name__} to nodesure.fit."
        )
    if (obsp and neighbors_key) or (layer and use_rep not in (None, "X")):
        raise InputError("Give only one of obsp and neighbors_key, and of layer and use_rep.")
    if neighbors_key:
        obsp = _look_up(adata, "uns", neighbors_key)["connectivities_key"]
    obsp = obsp or "connectivities"
    edges = _look_up(adata, "obsp", obsp, " Run scanpy.pp.neighbors first.")
    n_pcs = None
    if not use_rep:
        use_rep, n_pcs = ("X", None) if layer else _representation(adata, obsp)
    if use_rep == "X":
        matrix = _look_up(adata, "layers", layer) if layer else adata.X
        matrix, names = None if matrix is None else matrix[:], adata.var_names
    else:
        matrix, names = _named_columns(adata, use_rep, n_pcs)
    from anndata import AnnData

    cells = AnnData(
        matrix, adata.obs[[]], pd.DataFrame(index=names), obsp={"connectivities": edges}
    )
    return read_graph(cells), {"obsp": obsp, "use_rep": use_rep, "n_pcs": n_pcs, "layer": layer}


def _representation(adata: Any, obsp: str) -> tuple[str, int | None]:
    """The `use_rep` and `n_pcs` that scanpy built this graph on, by its record in `uns`."""
    records = (each for each in adata.uns.values() if isinstance(each, Mapping))
    # Early releases of scanpy kept one graph, and did not note its key.
    early = adata.uns.get("neighbors", {}) if obsp == "connectivities" else {}
    record = next((each for each in records if each.get("connectivities_key") == obsp), early)
    params = record.get("params", {})
    use_rep, n_pcs = params.get("use_rep"), params.get("n_pcs")
    if not use_rep:
        is_reduced = n_pcs != 0 and not (params and 0 < adata.n_vars <= MOST_UNREDUCED)
        use_rep = "X_pca" if is_reduced and "X_pca" in adata.obsm else "X"
    return str(use_rep), int(n_pcs) if n_pcs and use_rep != "X" else None


def _named_columns(adata: Any, use_rep: str, n_pcs: int | None) -> tuple[Any, list[str]]:
    matrix = _look_up(adata, "obsm", use_rep, " Choose the features with use_rep.")
    if not isinstance(matrix, pd.DataFrame):
        matrix, stem = matrix[:, :n_pcs], use_rep.removeprefix("X_")
        return matrix, [f"{stem} {column + 1}" for column in range(matrix.shape[1])]
    frame = matrix.iloc[:, :n_pcs]
    if others := list(frame.select_dtypes(exclude=["number", "bool"])):
        raise InputError(
            f"adata.obsm[{quoted(use_rep)}] holds more than numbers. Drop {listed(others)}."
        )
    return frame.to_numpy(float, na_value=np.nan), [str(name) for name in frame]


def _annotate(adata: Any, result: Result, key: str, params: dict[str, Any]) -> None:
    rows = result.graph.rows_of(adata.obs_names)
    cluster_names = result.clusters["cluster"].astype(str)
    # What an earlier call left under this key would no longer match: columns, and scanpy's colours.
    for column in adata.uns.get(key, {}).get("obs_keys", ()):
        adata.uns.pop(f"{column}_colors", None)
        if column in adata.obs:
            del adata.obs[column]
    columns = {}
    for name, values in result.nodes.drop(columns="id").iloc[rows].items():
        column = key if name == "cluster" else f"{key}_{name}"
        if name in ("cluster", "runner_up"):
            columns[column] = _categories(values, cluster_names)
        else:
            is_number = pd.api.types.is_numeric_dtype(values)
            columns[column] = values.to_numpy() if is_number else pd.Categorical(values)
    levels = result.levels.iloc[rows].set_axis(adata.obs_names)
    tree = result.tree.assign(
        cluster=_text(result.tree["cluster"]), parent=_text(result.tree["parent"])
    )
    for level, names in tree.groupby("level")["cluster"]:
        columns[f"{key}_cluster_{level}"] = _categories(levels[f"cluster_{level}"], names)
    for column, values in columns.items():
        adata.obs[column] = values
    adata.obsm[f"X_{key}"] = result.embeddings[rows]
    adata.obsm[f"{key}_confidence"] = levels.filter(like="confidence_")
    adata.uns[key] = {
        "params": {name: value for name, value in params.items() if value is not None},
        "clusters": result.clusters.drop(columns="cluster").set_axis(cluster_names.tolist()),
        "level": result.summary["level"],
        "tree": tree,
        "warnings": result.summary["warnings"]
        + result.summary.get("labels", {}).get("warnings", []),
        "obs_keys": list(columns),
    }


def _text(names: pd.Series) -> pd.Series:
    """As plain strings, which h5ad holds without being asked. A blank is empty."""
    return names.astype("string").fillna("").astype(object)


def _categories(clusters: pd.Series, names: pd.Series) -> pd.Categorical:
    """Missing where there is no such cluster, which scanpy draws in grey."""
    categories = pd.Index(names.tolist())
    codes = categories.get_indexer(pd.Index(_text(clusters)))
    return pd.Categorical.from_codes(codes, categories)
