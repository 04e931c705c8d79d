"""A record as files, and back."""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp

from nodesure.errors import InputError
from nodesure.lazy_rows import write_npy
from nodesure.reading.files import open_file
from nodesure.reading.formats.graph_file import save_graph, saved_graph
from nodesure.reading.formats.matrices import load_arrays
from nodesure.record import Placement, Record
from nodesure.storage.atomic import is_result
from nodesure.storage.csv_output import write_csv
from nodesure.storage.migrations.format_1_tables import as_one_level
from nodesure.storage.model_file import load_model, save_model

MODEL_FILE = "model.safetensors"
REPORT_FILE = "report.html"
PLACEMENT_FILE = "placement.safetensors"
# The files that are read back. Safetensors have checksums of their own; the rest are for people.
_CHECKED = ["nodes.parquet", "levels.parquet", "tree.parquet", "embeddings.npy", "spread.npy"]
_CHECKED += ["memberships.npz", "graph.npz"]
_OF_LABELS = ("probabilities", "held_out")


def write_record(record: Record, folder: Path) -> int:
    """Returns how many cells of the CSV files were escaped as formulas."""

    def written(name: str) -> int:
        table: pd.DataFrame = getattr(record, name)
        if name != "clusters":
            table.to_parquet(folder / f"{name}.parquet", index=False)
        return write_csv(table, folder / f"{name}.csv")

    def write_arrays() -> None:
        with (folder / "embeddings.npy").open("wb") as file:
            write_npy(file, record.embeddings)
        if record.placement:
            save_model(folder / PLACEMENT_FILE, record.placement)
        np.save(folder / "spread.npy", record.spread)
        sp.save_npz(folder / "memberships.npz", record.memberships, compressed=False)
        save_graph(record.graph, folder / "graph.npz")

    optional = [name for name in _OF_LABELS if getattr(record, name) is not None]
    with ThreadPoolExecutor(1) as pool:  # tables at once would raise the peak of memory
        arrays = pool.submit(write_arrays)
        n_escaped = sum(map(written, ("nodes", "levels", "clusters", "tree", *optional)))
        arrays.result()
    # The CSV is for people, and loses types; this copy is the one that is read back.
    summary = record.summary | {"cluster_table": record.clusters.to_dict(orient="list")}
    summary["sha256"] = _checksums(folder, [*_CHECKED, *(f"{name}.parquet" for name in optional)])
    text = json.dumps(summary, indent=2, ensure_ascii=False, allow_nan=False)
    (folder / "summary.json").write_text(text + "\n", encoding="utf-8")
    return n_escaped


def read_record(path: str | Path) -> Record:
    folder = Path(path).expanduser()
    if not is_result(folder):
        raise InputError(f"{path} is not a nodesure result. Give the folder that `fit` wrote.")
    try:
        summary = json.loads((folder / "summary.json").read_bytes())
        written = summary.pop("sha256", {})  # format 1 has none
        optional = {name: f"{name}.parquet" for name in _OF_LABELS if f"{name}.parquet" in written}
        if written:
            for name, checksum in _checksums(folder, [*_CHECKED, *optional.values()]).items():
                if checksum != written[name]:
                    raise ValueError(f"{name} has changed since it was written")
        nodes, clusters = (
            pd.read_parquet(folder / "nodes.parquet"),
            pd.DataFrame(summary.pop("cluster_table")),
        )
        placement = None
        if "level" in summary:
            levels, tree = (
                pd.read_parquet(folder / f"{name}.parquet") for name in ("levels", "tree")
            )
            if "sure_level" in nodes:
                placement = load_model(folder / PLACEMENT_FILE, Placement)
        else:
            levels, tree, summary = as_one_level(nodes, clusters, summary)
        record = Record(
            graph=saved_graph(load_arrays(open_file(folder / "graph.npz"))),
            nodes=nodes,
            clusters=clusters,
            embeddings=np.load(folder / "embeddings.npy"),
            memberships=sp.csr_array(sp.load_npz(folder / "memberships.npz")),
            spread=np.load(folder / "spread.npy"),
            summary=summary,
            levels=levels,
            tree=tree,
            placement=placement,
            **{name: pd.read_parquet(folder / file) for name, file in optional.items()},
        )
        _check_whole(record)
    except MemoryError:
        raise
    except Exception as error:  # parsers raise errors of any type on bad bytes
        raise InputError(
            f"{path} is damaged ({error}). Restore it from a copy, or fit again."
        ) from error
    return record


def _checksums(folder: Path, names: list[str]) -> dict[str, str]:
    def checksum(name: str) -> str:
        with (folder / name).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    with ThreadPoolExecutor() as pool:
        return dict(zip(names, pool.map(checksum, names), strict=True))


def _check_whole(record: Record) -> None:
    lengths = {len(record.embeddings), len(record.spread), record.memberships.shape[0]}
    if lengths != {len(record.nodes)} or not np.array_equal(record.nodes["id"], record.graph.ids):
        raise ValueError("its files describe different nodes")
    numbers = {
        "embeddings.npy": record.embeddings,
        "spread.npy": record.spread,
        "memberships.npz": record.memberships.data,
        "nodes.parquet": record.nodes["confidence"].to_numpy(),
    }
    for name, values in numbers.items():
        if not np.isfinite([values.min(initial=0), values.max(initial=0)]).all():
            raise ValueError(f"{name} holds numbers that are not finite")
