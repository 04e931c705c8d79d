"""Ranks that meet only over a network."""

import time

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.metrics import adjusted_rand_score

import nodesure
from tests.graphs import planted_graph
from tests.machines import address, network

FIT = ["-m", "nodesure", "fit", "edges.npz", "--nodes", "features.npy", "--clusters", "9"]
FIT += ["--device", "cpu", "--out"]


@pytest.fixture
def machines():
    with network(2) as made:
        yield made


def saved(folder, n_nodes):
    graph, groups = planted_graph(n_nodes, n_groups=9, inside=0.7, signal=4, width=128)
    sp.save_npz(folder / "edges.npz", graph.adjacency)
    np.save(folder / "features.npy", graph.features)
    return graph, groups


def fitted(machines, folder, out, port):
    """The result, and the bytes that the second machine received and sent for it."""
    before = machines[1].traffic()
    launch = f"-m torch.distributed.run --nnodes 2 --master-addr {address(0)} --master-port {port}"
    jobs = [
        machine.start(folder, {}, *launch.split(), "--node-rank", rank, *FIT, out)
        for rank, machine in enumerate(machines)
    ]
    try:
        for job in jobs:
            errors = job.communicate(timeout=300)[1]
            assert job.returncode == 0, errors
    finally:
        for job in jobs:
            job.terminate()
    return nodesure.load(folder / out), np.subtract(machines[1].traffic(), before)


def test_rows_cross_the_network_only_for_a_rank_without_the_files(machines, tmp_path):
    graph, groups = saved(tmp_path, 3600)
    shared, own_traffic = fitted(machines, tmp_path, "shared", 29500)
    # Now the second machine has a disk of its own, with other features under the same name.
    machines[1].run("mount", "-t", "tmpfs", "none", tmp_path)
    np.save(f"/proc/{machines[1].holder.pid}/root{tmp_path}/features.npy", graph.features[::-1])
    apart, all_traffic = fitted(machines, tmp_path, "apart", 29501)

    assert adjusted_rand_score(groups, shared.nodes["cluster"]) > 0.97
    np.testing.assert_array_equal(shared.graph.features, graph.features)
    np.testing.assert_array_equal(shared.embeddings, apart.embeddings)
    alone = nodesure.fit(graph, clusters=9).embeddings
    assert np.abs(alone[::9] @ alone.T - shared.embeddings[::9] @ shared.embeddings.T).mean() < 0.02
    halves = graph.features.nbytes / 2, shared.embeddings.nbytes / 2
    np.testing.assert_allclose(all_traffic - own_traffic, halves, rtol=0.3)
    assert {path.stem for path in tmp_path.iterdir()} == {"edges", "features", "shared", "apart"}


@pytest.mark.parametrize("lost", [0, 1])
def test_a_lost_rank_ends_the_other_and_leaves_no_result(machines, tmp_path, lost):
    saved(tmp_path, 18_000)
    meeting = {"MASTER_ADDR": address(0), "MASTER_PORT": 29500, "WORLD_SIZE": 2}
    # Without a launcher, which would stop the other rank itself.
    jobs = [
        machine.start(tmp_path, meeting | {"RANK": rank}, *FIT, "run")
        for rank, machine in enumerate(machines)
    ]
    try:
        while machines[1].traffic()[1] < 1e6:  # until the second has begun on its share
            assert all(job.poll() is None for job in jobs)
            time.sleep(0.02)
        jobs[lost].kill()
        errors = jobs[1 - lost].communicate(timeout=100)[1]
    finally:
        for job in jobs:
            job.kill()
            job.communicate()
    assert jobs[1 - lost].returncode == 1, errors
    assert "Lost another rank" in errors and "Traceback" not in errors
    assert not (tmp_path / "run").exists()
