"""Which of an AnnData's matrices are the features and the edges, by scanpy's conventions."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp

from nodesure.arrays import Matrix
from nodesure.errors import InputError
from nodesure.graph import Genes
from nodesure.preprocessing.columns.numbers import Profile
from nodesure.preprocessing.columns.values import rows_by_value, sample_of, stored_by_values
from nodesure.preprocessing.neighbours import links_of
from nodesure.reading.options import ReadOptions
from nodesure.wording import listed, quoted

MOST_UNREDUCED = 50  # up to this many variables, scanpy finds neighbours in X and not in X_pca
NEIGHBOURS = 15
TISSUE_NEIGHBOURS = 18  # three rings of a hexagonal grid; with fewer, chance gaps pass for borders
MOST_TELLING_GENES, SAMPLED_CELLS = 2000, 10_000
USUAL_GRAPH, COORDINATES = "connectivities", "spatial"


@dataclass(frozen=True)
class Keys:
    """Where to look. Whatever is None is chosen from what the AnnData holds."""

    use_rep: str | None = None
    layer: str | None = None
    n_pcs: int | None = None
    obsp: str | None = None
    spatial: str | None = None

    def __post_init__(self) -> None:
        if self.layer and self.use_rep not in (None, "X"):
            raise InputError("Give only one of layer and use_rep.")


@dataclass(frozen=True, eq=False)
class Cells:
    data: Any  # an AnnData whose X is the features, with one graph or none
    genes: Genes | None
    keys: Keys  # as they were chosen

    @classmethod
    def of(cls, adata: Any, options: ReadOptions, keys: Keys | None = None) -> Self:
        from anndata import AnnData

        keys = _chosen(adata, options, keys or Keys())
        matrix, names, genes = _features(adata, keys)
        graphs = {}
        if keys.obsp:
            graphs[USUAL_GRAPH] = look_up(
                adata, "obsp", keys.obsp, " Run scanpy.pp.neighbors first."
            )
        elif keys.spatial:
            graphs[USUAL_GRAPH] = _tissue_graph(adata, keys.spatial, options.batch)
        data = AnnData(matrix, adata.obs.copy(), pd.DataFrame(index=names), obsp=graphs)
        return cls(data, genes, keys)

    def options(self, options: ReadOptions) -> ReadOptions:
        """Without a graph, cells are linked by their features."""
        options = replace(options, node_type=options.node_type or "none")  # "type" is a cell type
        if options.knn or self.data.obsp:
            return options
        if self.data.X is None:
            raise InputError("The AnnData has no neighbour graph in obsp, and no X to build one.")
        return replace(options, knn=max(min(NEIGHBOURS, self.data.n_obs - 1), 1), weight=None)


def look_up(adata: Any, slot: str, key: str, remedy: str = "") -> Any:
    held = getattr(adata, slot)
    if key not in held:
        others = listed([name for name in held if name], 12) or "nothing"
        raise InputError(f"adata.{slot} has no {quoted(key)}; it holds {others}.{remedy}")
    return held[key]


def _graph_key(adata: Any, options: ReadOptions, keys: Keys) -> str | None:
    named = keys.obsp or (None if options.unweighted else options.weight)
    usual = sorted((key for key in adata.obsp if key.endswith(USUAL_GRAPH)), key=USUAL_GRAPH.__ne__)
    return named or next(iter(usual), None)


def _chosen(adata: Any, options: ReadOptions, keys: Keys) -> Keys:
    """By default, scanpy's neighbours and the features that they were found on."""
    obsp = None if keys.spatial else _graph_key(adata, options, keys)
    built = _parameters(adata, obsp or USUAL_GRAPH)
    is_named = keys.obsp or (options.weight and not options.unweighted)
    # Neighbours that were found before the batches were aligned keep to their own batch.
    if options.knn or (obsp and options.batch and "n_neighbors" in built and not is_named):
        keys = replace(keys, obsp=None, spatial=None)
    elif obsp:
        keys = replace(keys, obsp=obsp)
    elif not keys.spatial and COORDINATES in adata.obsm:
        keys = replace(keys, spatial=COORDINATES)

    columns = {part for item in (*options.features, *options.ignore) for part in item.split(",")}
    if keys.n_pcs == 0:  # as in scanpy
        keys = replace(keys, use_rep=keys.use_rep or "X", n_pcs=None)
    if keys.layer or (not keys.use_rep and not columns.isdisjoint(adata.var_names)):
        return replace(keys, use_rep="X")
    if keys.use_rep:
        return keys
    use_rep, n_pcs = built.get("use_rep"), built.get("n_pcs")
    if keys.n_pcs:
        return replace(keys, use_rep="X_pca" if use_rep in (None, "X") else str(use_rep))
    if not use_rep:
        is_reduced = n_pcs != 0 and not (built and 0 < adata.n_vars <= MOST_UNREDUCED)
        use_rep = "X_pca" if is_reduced else "X"
    use_rep = str(use_rep) if use_rep in adata.obsm else "X"
    return replace(keys, use_rep=use_rep, n_pcs=int(n_pcs) if n_pcs and use_rep != "X" else None)


def _parameters(adata: Any, obsp: str) -> Mapping[str, Any]:
    """What scanpy noted in `uns` when it built this graph."""
    records = (each for each in adata.uns.values() if isinstance(each, Mapping))
    # Early releases of scanpy kept one graph, and did not note its key.
    early = adata.uns.get("neighbors", {}) if obsp == USUAL_GRAPH else {}
    record = next((each for each in records if each.get("connectivities_key") == obsp), early)
    parameters: Mapping[str, Any] = record.get("params", {})
    return parameters


def _features(adata: Any, keys: Keys) -> tuple[Any, list[str], Genes | None]:
    """The matrix, the names of its columns, and the genes that describe clusters."""
    ids, names = adata.obs_names.to_numpy(dtype=object), _distinct(adata.var_names)
    expressed = look_up(adata, "layers", keys.layer) if keys.layer else adata.X
    expressed = None if expressed is None or not names else _matrix(expressed)
    if keys.use_rep == "X":
        if keys.n_pcs:
            raise InputError("n_pcs counts the columns of an entry of obsm. Leave it out for X.")
        return expressed, names, None if expressed is None else Genes(ids)
    matrix = look_up(adata, "obsm", str(keys.use_rep), " Choose the features with use_rep.")
    if keys.n_pcs is not None and not 1 <= keys.n_pcs <= matrix.shape[1]:
        raise InputError(
            f"n_pcs must be from 1 to the {matrix.shape[1]} columns of "
            f"adata.obsm[{quoted(keys.use_rep)}], not {keys.n_pcs}."
        )
    if isinstance(matrix, pd.DataFrame):
        frame = matrix.iloc[:, : keys.n_pcs]
        if others := list(frame.select_dtypes(exclude=["number", "bool"])):
            raise InputError(
                f"adata.obsm[{quoted(keys.use_rep)}] holds more than numbers. "
                f"Drop {listed(others)}."
            )
        return frame.to_numpy(float, na_value=np.nan), [str(name) for name in frame], None
    matrix, stem = _matrix(matrix)[:, : keys.n_pcs], str(keys.use_rep).removeprefix("X_")
    columns = [f"{stem} {column + 1}" for column in range(matrix.shape[1])]
    if expressed is None:
        return matrix, columns, Genes(ids, np.empty((len(ids), 0), np.float32))
    return matrix, columns, Genes(ids, expressed, tuple(names), _telling(adata, expressed))


def _matrix(values: Any) -> Matrix:
    """In memory, whether it was a view or on the disk."""
    values = values if sp.issparse(values) else values[:]
    return sp.csr_array(values) if sp.issparse(values) else np.asarray(values)


def _distinct(names: pd.Index) -> list[str]:
    from anndata.utils import make_index_unique

    return list(make_index_unique(names.astype(str)))


def _telling(adata: Any, expressed: Matrix) -> np.ndarray:
    """Of many genes, those that are marked as highly variable, or else vary most."""
    if adata.n_vars <= MOST_TELLING_GENES:
        return np.arange(adata.n_vars)
    sample = stored_by_values(expressed[sample_of(np.arange(adata.n_obs), SAMPLED_CELLS)])
    is_marked = np.broadcast_to(adata.var.get("highly_variable", False), adata.n_vars).astype(bool)
    order = np.lexsort((-Profile.of(sample).deviation, ~is_marked))
    return np.sort(order[: max(is_marked.sum(), MOST_TELLING_GENES)][: 2 * MOST_TELLING_GENES])


def _tissue_graph(adata: Any, key: str, batch: str | None) -> sp.csr_array:
    """Each cell is linked to the nearest of its own section, since sections share coordinates."""
    from scipy.spatial import KDTree

    places = np.asarray(look_up(adata, "obsm", key), float).reshape(adata.n_obs, -1)
    if not np.isfinite(places).all():
        raise InputError(f"adata.obsm[{quoted(key)}] has blanks. Drop the cells without a place.")
    sections = look_up(adata, "obs", batch).astype(str) if batch else [""] * adata.n_obs
    # A cell stands in for the neighbours that a small section lacks.
    nearest = np.arange(adata.n_obs)[:, None].repeat(TISSUE_NEIGHBOURS + 1, axis=1)
    for rows in rows_by_value(np.asarray(sections, object)).values():
        ranks = np.arange(min(TISSUE_NEIGHBOURS + 1, len(rows)))
        nearest[rows, : len(ranks)] = rows[KDTree(places[rows]).query(places[rows], ranks + 1)[1]]
    upper = sp.triu(links_of(nearest), k=1)
    return sp.csr_array(upper + upper.T)
