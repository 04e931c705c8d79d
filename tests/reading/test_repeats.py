import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp

from nodesure.errors import InputError
from nodesure.reading.read import read_graph
from tests.reading.views import assert_same_graph, edges_of

MEETINGS = [(0, 1)] * 3 + [(1, 2), (2, 1)] + [(2, 3)] * 2 + [(3, 2)] * 4
COUNTS = {("0", "1"): 3, ("1", "2"): 1, ("2", "3"): 4}
FORMS = {
    "rows": lambda: MEETINGS,
    "multigraph": lambda: nx.MultiDiGraph(MEETINGS),
    "coo": lambda: sp.coo_array((np.ones(len(MEETINGS)), np.array(MEETINGS).T)),
    "every row both ways": lambda: [(0, 1), (1, 0)] * 3 + [(1, 2), (2, 1)] + [(2, 3), (3, 2)] * 4,
}


@pytest.mark.parametrize("form", FORMS)
def test_repeats_add_up_in_one_direction(form):
    assert edges_of(read_graph(FORMS[form]())) == COUNTS
    for options in ({"repeats": "max"}, {"weight": "none"}):
        assert edges_of(read_graph(FORMS[form](), **options)) == dict.fromkeys(COUNTS, 1)


def test_parallel_edges_add_up_whichever_way_they_were_given():
    assert edges_of(read_graph(nx.MultiGraph([(0, 1), (1, 0), (0, 1)]))) == {("0", "1"): 3}


def test_coo_reads_as_scipy_means_it():
    generator = np.random.default_rng(0)
    entries = sp.coo_array((generator.integers(1, 9, 200), generator.integers(8, size=(2, 200))))
    assert_same_graph(read_graph(entries), read_graph(entries.toarray()))


def test_an_unknown_rule_is_refused():
    with pytest.raises(InputError, match="'sum', 'max'"):
        read_graph(MEETINGS, repeats="mean")


@pytest.mark.parametrize("unit", [1e-300, 1e-50, 1e-40, 1e37, 1e50, 1e300])
def test_weights_of_any_size_keep_their_ratios(unit):
    rows = [("a", "b", unit), ("b", "c", 3 * unit), ("c", "d", 9 * unit), ("c", "d", unit)]
    graph = read_graph([*rows, ("d", "e", 0)])
    weights = np.array([*edges_of(graph).values()])
    np.testing.assert_allclose(weights / weights[0], [1, 3, 10], rtol=1e-6)
    assert_same_graph(read_graph(graph, ignore=(), layout="matrix"), graph)


def test_weights_far_apart_keep_their_edges():
    light, heavy = edges_of(read_graph([("a", "b", 1e-50), ("b", "c", 1)])).values()
    assert heavy / light == pytest.approx(1e50)
    weights = edges_of(read_graph([("a", "b", 1e-300), ("b", "c", 1), ("c", "d", 4)])).values()
    assert [*weights] == [2.0**-100, 0.25, 1]
