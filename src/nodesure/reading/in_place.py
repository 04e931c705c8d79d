"""A graph whose features stay on the disk, for ranks that each read their own rows."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from nodesure.arrays import Floats, Integers
from nodesure.errors import InputError
from nodesure.graph import Graph
from nodesure.lazy_rows import BLOCK_CELLS, FileRows
from nodesure.reading.limits import check_declared_columns, check_unpacked
from nodesure.reading.read import read_graph
from nodesure.reading.tables.arrow_files import parquet_parts
from nodesure.reading.tables.vocabulary import CODE, is_named

# These act on the features' columns, and so need them at hand.
_OF_COLUMNS = ("ignore", "features", "no_features", "knn", "label_column", "batch")
_MAY_NAME_ONE = ("node_type", "name")
_MARKS, _BASE = ("row (high)", "row (low)"), 2**20


class _Source(NamedTuple):
    """`stand_in` has, in place of the features, two columns that spell each row's number."""

    stand_in: Floats | pd.DataFrame
    names: tuple[str, ...] | None
    width: int
    blocks: Iterator[Floats]
    file: FileRows | None = None


def read_in_place(source: str, options: dict[str, Any], scratch: Path) -> Graph:
    """As `read_graph`, but one `.npy` or Parquet of features becomes `FileRows`.

    Where it is not a `.npy` in the nodes' order, it is copied as one into `scratch`.
    """
    nodes = options["nodes"] or []
    is_plain = len(nodes) == 1 and not any(options[key] for key in _OF_COLUMNS)
    if is_plain and all(options[key] in (None, "none") for key in _MAY_NAME_ONE):
        try:
            path = Path(nodes[0]).expanduser().absolute()
            features = _npy(path) or _parquet(path, options["id"])
            if features and (graph := _joined(source, features, options, scratch)):
                return graph
        except (InputError, OSError, pa.ArrowException):
            pass  # the plain reader words the cause, by the user's own file
    return read_graph(source, **options)


def _joined(source: str, features: _Source, options: dict[str, Any], scratch: Path) -> Graph | None:
    options = {**options, "nodes": features.stand_in}
    graph = read_graph(source, **options)
    if graph.features is None or len(graph.columns) != len(_MARKS) or graph.table is not None:
        return None
    nodes = np.arange(graph.n_nodes) if graph.rowless is None else np.flatnonzero(~graph.rowless)
    rows = graph.features[nodes].astype(np.int64) @ [_BASE, 1]
    if len(rows) != len(features.stand_in):
        return None
    check_declared_columns(source, features.width)
    file = features.file
    if file is None or not np.array_equal(rows, np.arange(graph.n_nodes)):
        shape = graph.n_nodes, features.width
        file = _copied(features.blocks, nodes[np.argsort(rows)], shape, scratch / "features.npy")
    return replace(graph, features=file, feature_names=features.names)


def _marks(count: int) -> Floats:
    """With a fraction, so that they are not taken for ids."""
    return np.asarray(np.stack(np.divmod(np.arange(count), _BASE), axis=1) + 0.25, np.float32)


def _npy(path: Path) -> _Source | None:
    if not path.is_file() or not (file := FileRows.opened(path)):
        return None
    return _Source(_marks(len(file)), None, file.shape[1], (b for _, b in file.blocks()), file)


def _parquet(path: Path, id_column: str | None) -> _Source | None:
    """Only an id column beside columns of floats."""
    paths = parquet_parts(path) or [path]
    if not paths[0].is_file():  # a pipe can be read only once
        return None
    schema = pq.read_schema(paths[0])
    names = [field.name for field in schema if pa.types.is_floating(field.type)]
    others = [name for name in schema.names if name not in names]
    is_plain = len(set(names)) == len(names) and all(n and n == n.strip() for n in names)
    if len(others) != 1 or id_column not in (None, *others) or not names or not is_plain:
        return None
    if any(is_named(name, CODE) for name in names):
        return None
    if not all(pq.read_schema(each).equals(schema) for each in paths):
        return None
    for each in paths:
        check_unpacked(
            str(each), 4 * pq.read_metadata(each).num_rows * len(schema), each.stat().st_size
        )
    ids = pa.concat_tables(pq.ParquetFile(each).read(others) for each in paths)[0]
    stand_in = pd.DataFrame(_marks(len(ids)), columns=_MARKS)
    stand_in.insert(0, id_column or "id", pd.arrays.ArrowExtensionArray(ids))

    def blocks() -> Iterator[Floats]:
        for each in paths:
            part = pq.ParquetFile(each, buffer_size=2**16, pre_buffer=False)
            for batch in part.iter_batches(BLOCK_CELLS // len(names) + 1, columns=names):
                yield np.column_stack([column.to_numpy(zero_copy_only=False) for column in batch])

    return _Source(stand_in, tuple(names), len(names), blocks())


def _copied(
    blocks: Iterator[Floats], nodes: Integers, shape: tuple[int, int], path: Path
) -> FileRows | None:
    """`nodes` has the node of each row of the blocks. Other nodes get zeros."""
    # The room is taken first, since a full disk would crash a process that writes through a map.
    file = FileRows.created(path, shape)
    for start in range(0, len(file), file.block_size):
        file.write(start, np.zeros((min(file.block_size, len(file) - start), shape[1]), np.float32))
    for block in blocks:
        own, nodes = np.split(nodes, [len(block)])
        # Mapped anew each time, or the pages would add up.
        with np.errstate(over="ignore"):
            np.lib.format.open_memmap(path, "r+")[own] = block
    return FileRows.opened(path)
