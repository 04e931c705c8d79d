import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from torch.utils._python_dispatch import TorchDispatchMode

import nodesure
from nodesure.config import METHODS
from nodesure.reproduce.scoring import rightly_clustered
from tests.graphs import AWKWARD, graph_of, is_same, planted_graph
from tests.results import assert_levels_agree


def fit(graph, **options):
    return nodesure.fit(graph, **options)


@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.parametrize("clusters", [None, 1, 2, 3])
def test_awkward_graphs_give_a_finite_row_per_node(name, clusters):
    graph = AWKWARD[name]
    result = fit(graph, clusters=clusters)
    assert result.nodes["id"].tolist() == graph.ids.tolist()
    assert np.isfinite(result.embeddings).all() and np.isfinite(result.spread).all()
    assert result.nodes[["confidence", "cmds", "novelty"]].stack().between(0, 1).all()
    placed = result.nodes["cluster"][~result.unplaced]
    assert sorted(set(placed)) == list(range(len(result.clusters)))
    assert_levels_agree(result)
    if clusters and len(result.clusters) != clusters:
        assert any(f", not {clusters}: the others" in each for each in result.summary["warnings"])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("signal", [2.0, None])
def test_every_method_finds_groups_and_repeats_itself_from_disk(method, signal, tmp_path):
    graph, groups = planted_graph(150, inside=0.95, signal=signal)
    result = fit(graph, clusters=3, method=method, epochs=8)
    assert adjusted_rand_score(groups, result.nodes["cluster"]) > 0.8
    result.save(tmp_path / "run")
    again = nodesure.load(tmp_path / "run").apply(graph)
    pd.testing.assert_frame_equal(again.nodes.drop(columns="new"), result.nodes)
    np.testing.assert_array_equal(again.embeddings, result.embeddings)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("signal", [0.0, None])
def test_no_method_is_sure_of_a_random_graph(method, signal):
    graph = planted_graph(240, inside=0, signal=signal)[0]
    result = fit(graph, clusters=3, method=method, epochs=5)
    assert not result.nodes["sure_level"].any() and result.summary["status"]["sure"] == 0
    assert result.memberships.argmax(axis=1).ravel().tolist() == result.nodes["cluster"].tolist()
    assert_levels_agree(result)


def test_columns_agree_with_one_another():
    result = fit(planted_graph(600, n_groups=4, degree=6, inside=0.6)[0], clusters=4)
    nodes, memberships = result.nodes, result.memberships.toarray()
    assert result.clusters["size"].is_monotonic_decreasing
    assert result.clusters["size"].tolist() == np.bincount(nodes["cluster"]).tolist()
    likeliest, has_rival = np.argsort(-memberships), (memberships > 0).sum(axis=1) > 1
    assert likeliest[:, 0].tolist() == nodes["cluster"].tolist()
    assert likeliest[has_rival, 1].tolist() == nodes["runner_up"][has_rival].tolist()
    assert nodes["runner_up"][~has_rival].isna().all()
    np.testing.assert_allclose(memberships.sum(axis=1), 1, atol=1e-5)
    assert ((nodes["status"] == "sure") == (nodes["reason"] == "")).all()
    doubted = nodes[nodes["reason"].str.startswith("between")].iloc[0]
    assert doubted["reason"] == f"between clusters {doubted['cluster']} and {doubted['runner_up']}"


def test_the_order_of_rows_and_the_unit_of_weights_change_nothing():
    graph, _ = planted_graph()
    edges = pd.DataFrame(np.column_stack(sp.triu(graph.adjacency).coords), columns=["from", "to"])
    table = pd.DataFrame(graph.features).add_prefix("x").assign(id=graph.ids)
    first = fit(edges, nodes=table, clusters=3)
    turned = edges.sample(frac=1, random_state=0).set_axis(["to", "from"], axis=1).assign(weight=8)
    second = fit(turned, nodes=table.sample(frac=1, random_state=1), clusters=3)
    pd.testing.assert_frame_equal(first.nodes, second.nodes)
    np.testing.assert_array_equal(first.embeddings, second.embeddings)
    assert not np.array_equal(first.embeddings, fit(graph, clusters=3, seed=1).embeddings)


def test_global_random_state_is_left_alone():
    before = torch.get_rng_state()
    fit(planted_graph(90)[0], labels={"0": "a", "1": "b", "3": "a"})
    assert torch.equal(before, torch.get_rng_state())


def test_weights_count():
    ends = np.random.default_rng(0).integers(300, size=(2, 6000))
    graph = graph_of(300, *ends, weights=np.where(ends[0] % 3 == ends[1] % 3, 20, 1))
    assert adjusted_rand_score(np.arange(300) % 3, fit(graph, clusters=3).nodes["cluster"]) > 0.95


def test_nothing_has_a_cell_per_pair_of_nodes():
    class Largest(TorchDispatchMode):
        cells = 0

        def __torch_dispatch__(self, function, types, arguments=(), keywords=None):
            result = function(*arguments, **keywords or {})
            if isinstance(result, torch.Tensor) and result.layout == torch.strided:
                Largest.cells = max(Largest.cells, result.numel())
            return result

    with Largest():
        fit(planted_graph(17_000)[0], clusters=3)
    assert 17_000 < Largest.cells <= 17_000 * 512


@pytest.mark.parametrize("count", [2, 7, 70])
@pytest.mark.parametrize("signal", [None, 1.0])
def test_the_number_of_planted_groups_is_found(count, signal):
    graph, groups = planted_graph(100 * count, count, degree=20, inside=0.6, signal=signal)
    result = fit(graph)
    assert len(result.clusters) == count
    assert adjusted_rand_score(groups, result.nodes["cluster"]) > 0.97


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("signal", [None, 0.0])
def test_a_random_graph_is_one_cluster_and_never_sure(seed, signal):
    graph, _ = planted_graph(600, inside=0, signal=signal, seed=seed)
    chosen, told = fit(graph), fit(graph, clusters=4)
    assert (len(chosen.clusters), len(told.clusters)) == (1, 4)
    assert "no structure" in chosen.summary["warnings"][0]
    assert chosen.nodes["runner_up"].isna().all()
    assert chosen.summary["status"]["sure"] == told.summary["status"]["sure"] == 0


@pytest.mark.parametrize("clusters", [3, None])
def test_tiny_sparse_components_use_up_no_clusters_and_are_never_sure(clusters):
    graph, groups = planted_graph(600, degree=8, inside=0.9, signal=None)
    blocks = [graph.adjacency, *[np.eye(5, k=1)] * 300, np.zeros((1, 1))]
    result = fit(sp.block_diag(blocks, format="csr"), clusters=clusters)
    assert adjusted_rand_score(groups, result.nodes["cluster"][:600]) > 0.95
    assert set(map(tuple, result.nodes[["status", "reason"]][600:].to_numpy())) == {
        ("unknown", "too few edges")
    }


def test_dense_components_are_clusters_and_never_sure_of_one_that_they_only_fill_up():
    graph, groups = planted_graph(600, degree=8, inside=0.9, signal=None)
    edges = sp.block_diag([graph.adjacency, *[np.ones((5, 5)) - np.eye(5)] * 300], format="csr")
    chosen, told = fit(edges).nodes, fit(edges, clusters=3).nodes
    assert is_same(np.arange(1500) // 5, chosen["cluster"][600:])
    assert set(chosen["status"][600:]) == {"sure"}
    for nodes in (chosen, told):
        assert adjusted_rand_score(groups, nodes["cluster"][:600]) > 0.95
    assert "sure" not in set(told["status"][600:])


def test_resolution_and_least_size_steer_the_number():
    digits = nodesure.load_dataset("digits")[0]
    coarse, usual, fine = (len(fit(digits, resolution=each).clusters) for each in (0.2, 1, 3))
    assert coarse <= usual < fine
    assert fit(digits, min_cluster_size=200).clusters["size"].min() >= 200


@pytest.mark.parametrize(
    ("inside", "degree", "signal", "seed"),
    [(0.32, 20, None, 0), (0.55, 6, None, 0), *((0.3, 10, 0.8, seed) for seed in (0, 2, 4))],
)
def test_confidence_is_a_probability_on_planted_graphs(inside, degree, signal, seed):
    graph, groups = planted_graph(4000, 4, degree, inside, signal, width=32)
    nodes = fit(graph, clusters=4, seed=seed).nodes
    right, confidence = (
        rightly_clustered(groups, nodes["cluster"].to_numpy()),
        nodes["confidence"].to_numpy(),
    )
    bins = np.array_split(np.argsort(confidence), 10)
    assert 0.6 < right.mean() < 0.95
    assert np.mean([abs(right[each].mean() - confidence[each].mean()) for each in bins]) < 0.05


def test_audit_keeps_names_and_finds_moved_nodes():
    graph, groups = planted_graph(600)
    moved = np.arange(600) % 20 == 0
    names = np.array(["b cells", "007", "t cells"], dtype=object)
    given = names[(groups + moved) % 3]
    nodes = nodesure.audit(graph, dict(zip(graph.ids[:590], given[:590], strict=True))).nodes
    assert nodes["cluster"][:590].tolist() == given[:590].tolist()
    assert nodes["cluster"][590:].tolist() == given[590:].tolist()
    assert roc_auc_score(~moved, nodes["confidence"]) > 0.99
    assert nodes["runner_up"][moved].tolist() == names[groups[moved]].tolist()


@pytest.mark.parametrize("is_audit", [False, True])
def test_points_between_two_distant_groups_are_not_sure(is_audit):
    random, groups = np.random.default_rng(0), np.arange(1200) % 4
    shares = np.eye(4, 20)[groups]
    shares[:80:4, :2] = 0.65, 0.35  # their nearest points all belong to the first group
    points = 20 * shares + random.normal(size=shares.shape)
    graph, is_mixed = nodesure.read_graph(points, knn=15), shares.max(axis=1) < 1
    nodes = (nodesure.audit(graph, groups) if is_audit else fit(graph, clusters=4)).nodes
    assert (nodes["status"][~is_mixed] == "sure").mean() > 0.98
    assert (nodes["status"][is_mixed] == "review").all()
    assert set(nodes["runner_up"][is_mixed]) == {nodes["cluster"][1]}
    assert nodes["confidence"][is_mixed].median() == pytest.approx(0.65, abs=0.1)


def test_a_failed_fit_is_an_error(monkeypatch):
    monkeypatch.setattr(
        "nodesure.methods.vgcl.model.info_nce", lambda first, *_: first.sum(1) * np.nan
    )
    with pytest.raises(nodesure.TrainingError, match="diverged"):
        fit(planted_graph(60)[0], method="vgcl")


def test_what_cannot_fit_in_memory_is_refused_at_once(monkeypatch):
    monkeypatch.setattr("nodesure.methods.memory.BYTES_OF_SAMPLES", 10**12)
    with pytest.raises(nodesure.InputError, match="GB"):
        fit(planted_graph(60)[0])


def test_cora_meets_its_floor(data_dir):
    graph, labels = nodesure.load_dataset("cora")
    result = nodesure.fit(graph, clusters=7)
    assert rightly_clustered(labels, result.nodes["cluster"].to_numpy()).mean() > 0.68


def test_clusters_that_other_seeds_find_again_are_not_called_unstable(data_dir):
    first, second = (nodesure.fit("cora", seed=seed) for seed in (0, 1))
    both = pd.crosstab(first.nodes["cluster"], second.nodes["cluster"]).to_numpy()
    overlaps = (both / (both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both)).max(axis=1)
    recurring = first.clusters[overlaps > 0.8]
    assert np.average(recurring["stability"], weights=recurring["size"]) > 0.62


def test_columns_that_are_encoded_anew_give_the_same_result(monkeypatch):
    graph = planted_graph(900, signal=3)[0]
    kept = nodesure.fit(graph)
    monkeypatch.setattr("nodesure.preprocessing.encoding.MOST_KEPT_CELLS", 0)
    monkeypatch.setattr("nodesure.lazy_rows.BLOCK_CELLS", 0)
    anew = nodesure.fit(graph)
    np.testing.assert_array_equal(anew.embeddings, kept.embeddings)
    assert anew.nodes.equals(kept.nodes) and anew.clusters.equals(kept.clusters)
    np.testing.assert_allclose(anew.apply(graph).embeddings, kept.embeddings, atol=1e-5)


def test_rare_words_do_not_take_the_place_of_faint_groups(data_dir):
    folder = data_dir / "typed" / "imdb"
    result = nodesure.fit(folder / "edges.csv.gz", folder / "nodes.csv.gz", clusters=3)
    genres = pd.read_csv(folder / "labels.csv")
    found = result.nodes["cluster"].to_numpy()[result.graph.rows_of(genres["id"])]
    assert rightly_clustered(genres["label"].factorize()[0], found).mean() > 0.45
