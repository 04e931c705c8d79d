"""Every job on CUDA beside the processor: on a GPU if there is one, else on a pretended one."""

from contextlib import nullcontext

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from sklearn.metrics import adjusted_rand_score

import nodesure
from nodesure.config import METHODS
from nodesure.maths import infonce
from tests import pretend_gpu
from tests.graphs import graph_of, is_same, nested_groups, planted_graph

pytestmark = pytest.mark.filterwarnings("ignore:.*CUDA is not available")


@pytest.fixture
def pretended(monkeypatch):
    monkeypatch.setattr(torch, "Generator", pretend_gpu.Generator)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: (7, 0))
    monkeypatch.setattr(infonce, "ACCELERATOR_TILES", infonce.CPU_TILES)  # as backward sees them
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)


@pytest.fixture
def only_card(pretended, monkeypatch):
    """What `device="auto"` finds."""
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda: False)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)


@pytest.fixture
def cuda(request):
    """The context in which `device="cuda"` works."""
    if torch.cuda.is_available():
        yield nullcontext()
        return
    request.getfixturevalue("pretended")
    yield (device := pretend_gpu.PretendGPU())
    assert device.calls > 100


def with_words_and_weights():
    graph, groups = planted_graph(inside=0.9, signal=None)
    random, edges = np.random.default_rng(0), sp.triu(graph.adjacency, format="coo")
    rates = np.where(np.arange(1200) % 3 == groups[:, None], 0.1, 0.02)
    words = sp.csr_array(random.random(rates.shape) < rates, dtype=np.float32)
    return graph_of(300, *edges.coords, words, random.uniform(1, 3, edges.nnz))


GRAPHS = {
    "numbers": lambda: planted_graph(inside=0.9, signal=2)[0],
    "words and weights": with_words_and_weights,
    "edges alone": lambda: planted_graph(inside=0.95, signal=None)[0],
    "triangles": lambda: nodesure.read_graph(planted_graph(signal=4)[0].features, knn=10),
}


def assert_alike(first, second):
    assert second.summary["settings"]["device"].startswith("cuda")
    assert adjusted_rand_score(first.nodes["cluster"], second.nodes["cluster"]) > 0.9
    assert np.mean(np.abs(first.nodes["confidence"] - second.nodes["confidence"])) < 0.05


@pytest.mark.parametrize("name", GRAPHS)
@pytest.mark.parametrize("clusters", [3, None])
def test_fit_and_apply_agree_with_the_processor(cuda, name, clusters):
    graph, options = GRAPHS[name](), {"clusters": clusters, "epochs": 3}
    expected = nodesure.fit(graph, device="cpu", **options)
    with cuda:
        found = nodesure.fit(graph, device="cuda", labels={"0": "a", "1": "b"}, **options)
        applied = expected.apply(graph, device="cuda")
    assert_alike(expected, found)
    assert_alike(expected, applied)
    assert (applied.embeddings * expected.embeddings).sum(axis=1).min() > 0.99


@pytest.mark.parametrize("name", ["words and weights", "edges alone"])
@pytest.mark.parametrize("method", METHODS[1:])
def test_the_papers_models_find_the_groups(cuda, name, method):
    with cuda:
        found = nodesure.fit(GRAPHS[name](), clusters=3, method=method, epochs=2, device="cuda")
    assert adjusted_rand_score(np.arange(300) % 3, found.nodes["cluster"]) > 0.7


def test_audit_agrees_with_the_processor(cuda):
    graph, given = GRAPHS["numbers"](), {str(node): node % 3 for node in range(250)}
    with cuda:
        found = nodesure.audit(graph, given, device="cuda")
    assert_alike(nodesure.audit(graph, given, device="cpu"), found)


def test_a_whole_tree_is_fitted_cut_and_applied(cuda):
    graph, pairs, groups = nested_groups(signal=3)
    with cuda:
        fitted = nodesure.fit(graph, clusters=3, epochs=2, device="cuda")
        applied = fitted.cut(clusters=6).apply(graph, device="cuda")
    assert is_same(pairs, fitted.nodes["cluster"]) and is_same(groups, applied.nodes["cluster"])


def test_edges_alone_place_new_nodes(cuda):
    graph, groups = planted_graph(1000, n_groups=10, inside=0.95, signal=None)
    with cuda:
        fitted = nodesure.fit(graph.adjacency[:900, :900], epochs=3, device="cuda")
        found = fitted.apply(graph, device="cuda")
    assert adjusted_rand_score(groups, found.nodes["cluster"]) > 0.9


@pytest.mark.parametrize(
    "mistake",
    [
        lambda there: there + torch.ones(3),
        lambda there: there.numpy(),
        lambda there: torch.ones(3)[there > 0],
        lambda there: there.uniform_(generator=torch.Generator()),
    ],
)
def test_the_pretended_device_refuses_what_a_real_one_does(mistake):
    with pretend_gpu.PretendGPU(), pytest.raises(AssertionError):
        mistake(torch.ones(3, device="cuda"))


class Notices(nodesure.Progress):
    def __init__(self):
        self.heard = []

    def notice(self, message):
        self.heard.append(message)


FAULTS = {
    "no kernels": (RuntimeError("CUDA error: no kernel image is available for execution"), 0),
    "full at the start": (torch.cuda.OutOfMemoryError("CUDA out of memory. Tried to"), 0),
    "full midway": (torch.cuda.OutOfMemoryError("CUDA out of memory. Tried to"), 1500),
    "full in a library": (RuntimeError("CUSPARSE_STATUS_ALLOC_FAILED"), 50),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_auto_falls_back_to_the_processor_and_cuda_says_why_not(only_card, fault):
    graph, options = GRAPHS["numbers"](), {"clusters": 3}
    with pretend_gpu.PretendGPU(*FAULTS[fault]):
        found = nodesure.fit(graph, progress=(notices := Notices()), **options)
        applied = found.apply(graph)
    assert found.nodes.equals(nodesure.fit(graph, device="cpu", **options).nodes)
    assert found.summary["settings"]["device"] == applied.summary["settings"]["device"] == "cpu"
    assert len(notices.heard) == 1 and "processor" in notices.heard[0]
    with (
        pretend_gpu.PretendGPU(*FAULTS[fault]),
        pytest.raises(nodesure.NodesureError, match="--device cpu"),
    ):
        nodesure.fit(graph, device="cuda", **options)


def test_a_card_that_is_too_small_is_not_tried(only_card, monkeypatch):
    monkeypatch.setattr("nodesure.methods.memory.WORTH_SAYING", 0)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda index: [(1000, 2000)][index])
    with pretend_gpu.PretendGPU() as card:
        found = nodesure.fit(GRAPHS["numbers"](), epochs=1)
        with pytest.raises(nodesure.InputError, match="--device cpu"):
            nodesure.fit(GRAPHS["numbers"](), device="cuda")
    assert found.summary["settings"]["device"] == "cpu" and card.calls < 10
