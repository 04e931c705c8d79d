"""A record as files, and back."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp

from nodesure.errors import InputError
from nodesure.io.atomic import is_result
from nodesure.io.csv_output import write_csv
from nodesure.io.files import open_file
from nodesure.io.formats.matrices import load_arrays
from nodesure.io.graph_file import save_graph, saved_graph
from nodesure.record import Record

MODEL_FILE = "model.safetensors"
REPORT_FILE = "report.html"


def write_record(record: Record, folder: Path) -> int:
    """Returns how many cells of the CSV files were escaped as formulas."""
    n_escaped = write_csv(record.nodes, folder / "nodes.csv")
    n_escaped += write_csv(record.clusters, folder / "clusters.csv")
    record.nodes.to_parquet(folder / "nodes.parquet", index=False)
    np.save(folder / "embeddings.npy", record.embeddings)
    np.save(folder / "spread.npy", record.spread)
    sp.save_npz(folder / "memberships.npz", record.memberships, compressed=False)
    save_graph(record.graph, folder / "graph.npz")
    # The CSV is for people, and loses types; this copy is the one that is read back.
    summary = record.summary | {"cluster_table": record.clusters.to_dict(orient="list")}
    text = json.dumps(summary, indent=2, ensure_ascii=False, allow_nan=False)
    (folder / "summary.json").write_text(text + "\n", encoding="utf-8")
    return n_escaped


def read_record(path: str | Path) -> Record:
    folder = Path(path).expanduser()
    if not is_result(folder):
        raise InputError(f"{path} is not a nodesure result. Give the folder that `fit` wrote.")
    try:
        summary = json.loads((folder / "summary.json").read_bytes())
        record = Record(
            graph=saved_graph(load_arrays(open_file(folder / "graph.npz"))),
            nodes=pd.read_parquet(folder / "nodes.parquet"),
            clusters=pd.DataFrame(summary.pop("cluster_table")),
            embeddings=np.load(folder / "embeddings.npy"),
            memberships=sp.csr_array(sp.load_npz(folder / "memberships.npz")),
            spread=np.load(folder / "spread.npy"),
            summary=summary,
        )
        lengths = {len(record.embeddings), len(record.spread), record.memberships.shape[0]}
        if lengths != {len(record.nodes)} or not np.array_equal(
            record.nodes["id"], record.graph.ids
        ):
            raise ValueError("its files describe different nodes")
    except (OSError, ValueError, LookupError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path} is damaged ({error}). Restore it from a copy, or fit again."
        ) from error
    return record
