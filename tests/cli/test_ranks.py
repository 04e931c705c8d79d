"""Several processes on the loopback interface, started as users start them."""

import os
import socket
import subprocess
import sys

import numpy as np
import pandas as pd
import psutil
import pytest
import scipy.sparse as sp
from sklearn.metrics import adjusted_rand_score, roc_auc_score

import nodesure
from nodesure.reading.formats.graph_file import save_graph
from tests.graphs import graph_of, is_same, joined, nested_groups, planted_graph
from tests.results import assert_levels_agree, levels_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")


def launch(folder, *options, verb=("fit", "graph.npz")):
    command = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    command += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    command += ["-m", "nodesure", *verb, "--out", "run", "--device", "cpu", *options]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    return subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.PIPE, text=True)


def finished(folder, graph, *options, **verb):
    save_graph(graph, folder / "graph.npz")
    job = launch(folder, *options, **verb)
    errors = job.communicate(timeout=200)[1]
    assert job.returncode == 0, errors
    return nodesure.load(folder / "run")


def test_two_ranks_take_the_steps_of_one(tmp_path):
    # With this many groups the features are the only signal. Eigenvectors start by rank.
    graph, groups = planted_graph(900, n_groups=9, inside=0.7, signal=3)
    shared = finished(tmp_path, graph, "--clusters", "9")
    alone = nodesure.fit(graph, clusters=9)
    assert shared.summary["settings"]["ranks"] == 2
    assert adjusted_rand_score(groups, shared.nodes["cluster"]) > 0.97
    first, second = (each.embeddings @ each.embeddings.T for each in (shared, alone))
    assert np.abs(first - second).mean() < 0.02
    np.testing.assert_allclose(shared.spread, alone.spread, rtol=0.1)
    assert shared.nodes["cmds"].corr(alone.nodes["cmds"]) > 0.8


def test_two_ranks_count_clusters_from_weighted_edges_alone(tmp_path):
    graph, groups = planted_graph(1001, n_groups=7, degree=20, signal=None)
    weights = sp.triu(graph.adjacency, format="csr")
    weights.data = np.random.default_rng(0).uniform(1, 2, weights.nnz).astype(np.float32)
    result = finished(tmp_path, nodesure.read_graph(weights), "--epochs", "3")
    assert adjusted_rand_score(groups, result.nodes["cluster"]) > 0.99


def test_two_ranks_apply_a_model_to_new_nodes_as_one_does(tmp_path):
    graph, _ = planted_graph(600, signal=None)
    model = nodesure.fit(graph.adjacency[:550, :550], clusters=3, epochs=3)
    model.save(tmp_path / "model")
    shared, alone = (
        finished(tmp_path, graph, verb=("apply", "model", "graph.npz")),
        model.apply(graph),
    )
    assert (shared.nodes["cluster"] == alone.nodes["cluster"]).mean() > 0.99
    assert np.median((shared.embeddings * alone.embeddings).sum(axis=1)) > 0.999
    assert np.median(np.abs(shared.spread / alone.spread - 1)) < 0.01
    assert shared.nodes["cmds"].corr(alone.nodes["cmds"]) > 0.95


def test_two_ranks_find_a_whole_tree_beside_unplaced_nodes(tmp_path):
    graph, pairs, groups = nested_groups()
    # The second rank holds only nodes without edges.
    graph = joined(graph, graph_of(300, [], []))
    result = finished(tmp_path, graph, "--clusters", "3", "--epochs", "1")
    assert is_same(pairs, result.nodes["cluster"][:240])
    assert is_same(groups, levels_of(result)[-1][:240]) and result.unplaced[240:].all()
    assert_levels_agree(result)


def test_two_ranks_take_parquet_parts_and_labels_and_apply_them(tmp_path):
    graph, groups = planted_graph(600, signal=3)
    sp.save_npz(tmp_path / "edges.npz", graph.adjacency)
    table = pd.DataFrame(graph.features).add_prefix("x").assign(id=np.arange(600))[::-1]
    (tmp_path / "parts").mkdir()
    for start in (0, 300):
        table[start : start + 300].to_parquet(tmp_path / f"parts/{start}.parquet", index=False)
    pd.Series(groups[:150], name="class").to_csv(tmp_path / "labels.csv", index_label="id")
    verb = ("fit", "edges.npz", "--labels", "labels.csv")
    fitted = finished(tmp_path, graph, "--nodes", "parts", verb=verb)
    np.testing.assert_array_equal(fitted.graph.features, graph.features)
    (tmp_path / "run").rename(tmp_path / "model")
    applied = finished(tmp_path, graph, "--nodes", "parts", verb=("apply", "model", "edges.npz"))
    np.testing.assert_allclose(applied.embeddings, fitted.embeddings, atol=1e-3)
    for result in (fitted, applied):
        assert (result.nodes["label"] == groups.astype(str)).mean() > 0.97


def test_two_ranks_audit(tmp_path):
    graph, groups = planted_graph(600)
    moved = np.arange(600) % 20 == 0
    pd.Series((groups + moved) % 3, name="cluster").to_csv(tmp_path / "given.csv", index_label="id")
    np.save(tmp_path / "features.npy", graph.features)
    verb = ("audit", "graph.npz", "given.csv", "--nodes", "features.npy")
    nodes = finished(tmp_path, graph, verb=verb).nodes
    assert roc_auc_score(~moved, nodes["confidence"]) > 0.99


def test_bad_input_on_the_first_machine_ends_the_others(tmp_path):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1])}
    shared = os.environ | meeting | {"GLOO_SOCKET_IFNAME": "lo", "WORLD_SIZE": "2"}
    command = [
        sys.executable,
        *["-m", "nodesure", "fit", "absent.npz", "--out", "run", "--device", "cpu"],
    ]
    # Started apart, as on two machines, where no launcher would stop the second.
    jobs = [subprocess.Popen(command, cwd=tmp_path, env=shared | {"RANK": rank}) for rank in "01"]
    try:
        assert [job.wait(timeout=100) for job in jobs] == [2, 1]
    finally:
        for job in jobs:
            job.kill()


def test_a_killed_rank_ends_the_job_without_a_result(tmp_path):
    save_graph(planted_graph(30_000)[0], tmp_path / "graph.npz")
    job = launch(tmp_path)
    try:
        while not (line := job.stderr.readline()).startswith("Read"):
            assert line, "the job ended before it had read the graph"
        psutil.Process(job.pid).children()[-1].kill()
        job.communicate(timeout=100)
    finally:
        job.terminate()
    assert job.returncode != 0
    assert not (tmp_path / "run").exists()
