"""Commands, calls and peers, each with its seconds and peak gigabytes."""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from playwright.sync_api import sync_playwright

from nodesure.reproduce.scoring import clustering_scores

WORK = tempfile.TemporaryDirectory()
OUT = Path(WORK.name)
MEASURED = ("-m", "benchmarks.process")


class Cost(NamedTuple):
    seconds: float
    gigabytes: float


def process(*arguments):
    return _costs(*MEASURED, *arguments)[0]


def ranks_of(count, *arguments):
    """The cost of each rank of a job on this machine, the first one first."""
    launch = ["-m", "torch.distributed.run", f"--nproc-per-node={count}", "--rdzv-backend=c10d"]
    launch += ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    return _costs(*launch, *MEASURED, "-m", "nodesure", *arguments, "--out", OUT / "run", "--force")


def _costs(*arguments):
    printed = subprocess.run(
        [sys.executable, *map(str, arguments)], check=True, capture_output=True
    ).stdout
    lines = sorted([*map(float, line.split())] for line in printed.splitlines())
    return [Cost(*line[1:]) for line in lines]


def command(*arguments):
    return process("-m", "nodesure", *arguments)


def writing(name, *arguments):
    return command(*arguments, "--out", OUT / name, "--force")


def peer(name, graph, labels):
    """Its process's cost, the seconds of the call alone, and its scores."""
    cost = process("-m", "benchmarks.peers", name, graph, labels.max() + 1, OUT / "peer.npz")
    with np.load(OUT / "peer.npz") as found:
        return cost, float(found["seconds"]), clustering_scores(labels, found["clusters"])


def seconds(call, *arguments, **keywords):
    started = time.perf_counter()
    result = call(*arguments, **keywords)
    return time.perf_counter() - started, result


def browser_seconds(file):
    """For headless Chromium to open a report, and to tell a node's story."""
    if not (chromium := shutil.which("chromium")):
        return "no chromium", ""
    with sync_playwright() as driver:
        quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        page = driver.chromium.launch(executable_path=chromium, args=quiet).new_page()
        opening = seconds(page.goto, file.as_uri())[0]
        node = page.get_attribute("[data-node]", "data-node")
        return opening, f"{seconds(page.fill, '#search', node)[0]:.2f}"


def scores(labels, name="run"):
    clusters = pd.read_parquet(OUT / name / "nodes.parquet")["cluster"].to_numpy()
    return clustering_scores(labels, clusters)


def saved(edges, features=None):
    """The path of a file with this graph. Each call replaces the last one's."""
    arrays = {}
    for key, matrix in {"adj": edges, "attr": features}.items():
        if sp.issparse(matrix):
            parts = ("data", "indices", "indptr", "shape")
            arrays |= {f"{key}_{part}": getattr(matrix, part) for part in parts}
        elif matrix is not None:
            arrays[key] = matrix
    np.savez(OUT / "graph.npz", **arrays)
    return OUT / "graph.npz"
