"""A result, written into an AnnData."""

from typing import Any

import numpy as np
import pandas as pd

from nodesure.arrays import Mask
from nodesure.result import Result
from nodesure.tabulation.members import identities
from nodesure.tl.dendrogram import dendrogram

MOST_DRAWN_CLUSTERS = 500


def annotate(adata: Any, result: Result, key: str, params: dict[str, Any]) -> None:
    """Cells that the result lacks get blanks, and so does the cluster -1."""
    _clear(adata, key)
    nodes, levels = (
        table.set_index("id").reindex(adata.obs_names)
        for table in (_nullable(result.nodes), _nullable(result.levels))
    )
    cluster_names = _text(result.clusters["cluster"])
    columns = {}
    for name, values in nodes.drop(columns=list(identities(result.graph))[1:]).items():
        column = key if name == "cluster" else f"{key}_{name}"
        is_cluster = name in ("cluster", "runner_up")
        columns[column] = _categories(values, cluster_names) if is_cluster else _plain(values)
    tree = result.tree.assign(
        cluster=_text(result.tree["cluster"]), parent=_text(result.tree["parent"])
    )
    paths = {
        f"{key}_cluster_{level}": _categories(levels[f"cluster_{level}"], names)
        for level, names in tree.groupby("level")["cluster"]
    }
    for column, values in (columns | paths).items():
        adata.obs[column] = values
    rows = result.graph.rows_of(adata.obs_names)
    embeddings = result.embeddings[rows]
    embeddings[rows < 0] = np.nan
    adata.obsm[f"X_{key}"] = embeddings
    adata.obsm[f"{key}_confidence"] = levels.filter(like="confidence_")
    for column, level in [(key, result.summary["level"]), *zip(paths, range(1, 9), strict=False)]:
        if 1 < len(adata.obs[column].cat.categories) <= MOST_DRAWN_CLUSTERS:
            lineage = [path.codes for path in list(paths.values())[:level]]
            adata.uns[f"dendrogram_{column}"] = dendrogram(adata, column, f"X_{key}", lineage)
    adata.uns[key] = {
        "params": {name: value for name, value in params.items() if value is not None},
        "clusters": result.clusters.drop(columns="cluster").set_axis(cluster_names.tolist()),
        "level": result.summary["level"],
        "tree": tree,
        "warnings": [
            *result.summary["warnings"],
            *result.summary.get("labels", {}).get("warnings", ()),
        ],
        "obs_keys": [*columns, *paths],
    }


def name_within(adata: Any, key: str, parents: pd.Series, is_within: Mask) -> None:
    """`obs[key]` becomes the `parents`, with those that were clustered split as scanpy would."""
    parents = parents.astype("category").cat.rename_categories(str)
    split = [name for name in parents.cat.categories if name in set(parents[is_within])]
    clusters = adata.obs[key].cat.rename_categories(lambda name: f"{'-'.join(split)},{name}")
    order = list(parents.cat.categories.drop(split))
    place = parents.cat.categories.get_loc(split[0])
    order[place:place] = clusters.cat.categories
    adata.obs[key] = pd.Categorical(np.where(is_within, clusters, parents), order)
    adata.uns.pop(f"dendrogram_{key}", None)


def _clear(adata: Any, key: str) -> None:
    """What an earlier call left under this key would no longer match."""
    for column in adata.uns.get(key, {}).get("obs_keys", ()):
        for name in (f"{column}_colors", f"dendrogram_{column}"):
            adata.uns.pop(name, None)
        if column in adata.obs:
            del adata.obs[column]


def _nullable(table: pd.DataFrame) -> pd.DataFrame:
    """Whole numbers and flags keep their type when blanks join them."""
    kinds = {"i": "Int64", "b": "boolean"}
    return table.astype({name: kinds.get(each.kind, each) for name, each in table.dtypes.items()})


def _plain(values: pd.Series) -> Any:
    if not pd.api.types.is_numeric_dtype(values):
        return pd.Categorical(values)
    return values.to_numpy(float, na_value=np.nan) if values.hasnans else values.to_numpy()


def _text(names: pd.Series) -> pd.Series:
    """As plain strings, which h5ad holds without being asked. A blank is empty."""
    return names.astype("string").fillna("").astype(object)


def _categories(clusters: pd.Series, names: pd.Series) -> pd.Categorical:
    """Missing where there is no such cluster, which scanpy draws in grey."""
    categories = pd.Index(names.tolist())
    codes = categories.get_indexer(pd.Index(_text(clusters)))
    return pd.Categorical.from_codes(codes, categories)
