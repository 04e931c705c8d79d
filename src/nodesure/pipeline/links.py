"""A result's links: worked out on first use, and then kept with it."""

import io
import tempfile
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from nodesure.errors import InputError
from nodesure.links.edges import Edges
from nodesure.links.finder import Finder
from nodesure.links.learning import LinkModel
from nodesure.links.likeness import Likeness
from nodesure.links.search import Search
from nodesure.pipeline.model import Model
from nodesure.reading.pairs import read_pairs, rows_of_ids
from nodesure.record import Record
from nodesure.runtime.run import Run
from nodesure.runtime.torch_state import plain_torch
from nodesure.storage.atomic import replace_file
from nodesure.storage.model_file import load_model, save_model

MODEL_FILE, TABLE_FILE = "link_model.safetensors", "missing_links.parquet"
DEFAULT_PER_NODE = 10
CLUES_VERSION = 1  # raise it when the clues change, and kept links are worked out again


@dataclass(frozen=True, eq=False)
class KeptLinks:
    stamp: int
    model: LinkModel


@plain_torch()
def links(
    record: Record, model: Model, ids: Any, per_node: int, pairs: Any, suspect: bool, run: Run
) -> pd.DataFrame:
    graph, kept = record.graph, record.kept
    if isinstance(per_node, bool) or not isinstance(per_node, Integral) or per_node < 1:
        raise InputError(f"--per-node must be a whole number of at least 1, not {per_node!r}.")
    if pairs is not None:
        if suspect or ids is not None:
            raise InputError("--pairs names its own nodes. Give it without --for and --suspect.")
        ends = read_pairs(pairs, graph)
        return finder(record, model, run).judged(*ends, run.progress)
    rows = np.arange(graph.n_nodes)
    if ids is not None:
        is_one = isinstance(ids, str) or not isinstance(ids, Iterable)
        rows = pd.unique(rows_of_ids([ids] if is_one else ids, graph))
    if suspect:
        return finder(record, model, run).suspects(rows, run.progress)
    if ids is not None and kept.missing_links is not None and per_node <= DEFAULT_PER_NODE:
        table = kept.missing_links[kept.missing_links["source"].isin(graph.ids[rows])]
        table = table.groupby("source").head(per_node)
        order = np.argsort(pd.Index(graph.ids[rows]).get_indexer(table["source"]), kind="stable")
        return table.iloc[order].reset_index(drop=True)
    if ids is not None or per_node != DEFAULT_PER_NODE:
        return finder(record, model, run).missing(rows, per_node, run.progress)
    if kept.missing_links is None:
        kept.missing_links = finder(record, model, run).missing(rows, per_node, run.progress)
    return kept.missing_links.copy()


@plain_torch()
def link_model(record: Record, model: Model, run: Run) -> LinkModel:
    return record.kept.link_model or finder(record, model, run).model


def finder(record: Record, model: Model, run: Run) -> Finder:
    graph, kept = record.graph, record.kept
    if kept.finder is None:
        with run.timed("Comparing features"):
            columns = model.columns.transform(graph) if model.columns else None
            likeness = Likeness.of(columns, run.generator("Likeness"))
        search = Search(Edges.of(graph), likeness, run.seed)
        kept.link_model = kept.link_model or LinkModel.fit(search, run)
        kept.finder = Finder(graph.ids, search, kept.link_model)
    return kept.finder


def write_kept(record: Record, folder: Path) -> None:
    """Add to a result folder what has been worked out. Each file appears whole or not at all."""
    kept = record.kept
    if kept.link_model is None:
        return
    stamp = _stamp(record)
    with tempfile.TemporaryDirectory(dir=folder) as work:
        save_model(Path(work) / MODEL_FILE, KeptLinks(stamp, kept.link_model))
        replace_file(folder / MODEL_FILE, [(Path(work) / MODEL_FILE).read_bytes()])
    if kept.missing_links is not None:
        table, content = kept.missing_links.copy(deep=False), io.BytesIO()
        table.attrs = {"stamp": stamp}
        table.to_parquet(content, index=False, write_page_checksum=True)
        replace_file(folder / TABLE_FILE, [content.getbuffer()])


def read_kept(record: Record, folder: Path) -> None:
    """A file that is absent, damaged or about another graph is passed over, and made again."""
    with suppress(InputError, OSError, ValueError, pa.ArrowException):
        saved = load_model(folder / MODEL_FILE, KeptLinks)
        if saved.stamp == _stamp(record):
            record.kept.link_model = saved.model
            table = pd.read_parquet(folder / TABLE_FILE, page_checksum_verification=True)
            if table.attrs.pop("stamp", None) == saved.stamp:
                record.kept.missing_links = table


def _stamp(record: Record) -> int:
    """Tells this result from one that has taken its place in the folder."""
    edges, settings = record.graph.adjacency, record.summary["settings"]
    text = repr((CLUES_VERSION, settings["seed"], record.summary["features"], edges.shape))
    parts = edges.indices.astype(np.int64), edges.data, record.embeddings[:1000].ravel()
    return zlib.crc32(b"".join([text.encode(), *(part.tobytes() for part in parts)]))
