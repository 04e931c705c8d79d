import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfTransformer

from nodesure.preprocessing.columns.values import dense
from nodesure.preprocessing.encoding import ColumnEncoder, describe_columns
from nodesure.reading.read import read_graph
from nodesure.storage.model_file import load_model, save_model

N = 300


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def graph_with(nodes, n_nodes=None):
    return read_graph(nx.path_graph(n_nodes or nodes.shape[0]), nodes)


def encoded(nodes):
    graph = graph_with(nodes)
    result = ColumnEncoder.fit_transform(graph)[1]
    assert result.matrix.dtype == np.float32
    return pd.DataFrame(dense(result.matrix), columns=result.names)


def in_input_order(values):
    frame = encoded(values)
    return frame[sorted(frame, key=lambda name: int(name.split()[1]))].to_numpy()


def people(rng):
    topics = ["graphs and networks", "cells and genes", "stars and planets"]
    return pd.DataFrame(
        {
            "age": rng.normal(40, 10, N),
            "income": rng.lognormal(10, 2, N),
            "town": rng.choice(["Oslo", "Lima", "Pune"], N),
            "bio": [f"works on {rng.choice(topics)} in room{rng.integers(60)}" for _ in range(N)],
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(999, size=N), "D"),
            "version": 3,
            "badge_id": rng.permutation(10**5)[:N],
            "email": [f"user{row}@example.org" for row in range(N)],
        }
    )


def test_how_a_mixed_table_is_read(rng):
    assert describe_columns(graph_with(people(rng))) == {
        "age": "number, standardised",
        "income": "skewed amount, logged",
        "version": "left out: constant",
        "badge_id": "left out: id-like",
        "town": "3 categories",
        "bio": "free text, 63 words",
        "joined": "date",
        "email": "left out: id-like",
    }


def test_no_kind_of_column_swamps_the_rest(rng):
    words = pd.DataFrame(rng.random((N, 500)) < 0.02).add_prefix("w")
    variance = encoded(people(rng).join(words)).var()
    unit = variance["age"]
    assert variance[["income", "joined"]].to_numpy() == pytest.approx(unit, rel=0.1)
    assert variance.filter(like="town=").sum() == pytest.approx(unit, rel=0.1)
    assert variance.filter(regex=r"^w\d").sum() == pytest.approx(8 * unit, rel=0.1)


@pytest.mark.parametrize("scale", [1, 0.013])
def test_whole_counts_get_logged_tfidf_and_fractions_square_roots(scale, rng):
    counts = rng.poisson(0.2, (N, 50)) * scale
    whole = TfidfTransformer(sublinear_tf=True).fit_transform(counts).toarray()
    expected = (
        whole if scale == 1 else np.sqrt(counts / counts.sum(axis=1, keepdims=True).clip(1e-9))
    )
    np.testing.assert_allclose(in_input_order(counts), expected, atol=1e-6)


@pytest.mark.parametrize("density", [0.1, 1])
def test_storage_names_and_column_order_change_nothing(density, rng):
    values = rng.poisson(3, (N, 40)) * (rng.random((N, 40)) < density)
    expected = encoded(values).to_numpy()
    for nodes in (sp.csc_matrix(values), pd.DataFrame(values).add_prefix("c")):
        np.testing.assert_array_equal(encoded(nodes), expected)
    np.testing.assert_allclose(encoded(values[:, ::-1]), expected, atol=1e-6)


@pytest.mark.parametrize("n_components", [None, 10, 50])
def test_pixels_and_components_keep_their_geometry(n_components):
    values = load_digits().data
    values = PCA(n_components).fit_transform(values) if n_components else values
    ratios = in_input_order(values).std(axis=0) / values.std(axis=0)[values.std(axis=0) > 0]
    np.testing.assert_allclose(ratios, ratios[0], rtol=1e-3)


@pytest.mark.parametrize("load", [load_wine, load_breast_cancer])
def test_measurements_are_standardised_whatever_their_units(load, rng):
    values = load().data
    standard = in_input_order(values)
    assert 0.9 < standard.std(axis=0).min() <= standard.std(axis=0).max() < 1.3
    rescaled = values * 10.0 ** rng.integers(-9, 9, values.shape[1])
    np.testing.assert_allclose(in_input_order(rescaled), standard, atol=1e-3)


def test_one_wild_value_does_not_flatten_a_column(rng):
    values = rng.normal(size=(N, 1))
    values[0] = 1e30
    standard = in_input_order(values)
    assert (standard.max(), standard[1:].std()) == (5, pytest.approx(1, abs=0.1))


def test_blanks_and_nodes_without_a_row():
    table = pd.DataFrame({"x": [1, 2, 3, None, None], "kind": ["u", "U ", "v", "v", None]})
    graph = graph_with(table, 6)
    result = ColumnEncoder.fit_transform(graph)[1]
    assert len(result.names) == 3
    assert result.matrix[3, result.names.index("x")] == 0
    assert result.missing.tolist() == [False] * 4 + [True] * 2
    assert not result.matrix[4:].any()


def test_absent_word_columns_stay_sparse(rng):
    words = pd.DataFrame(rng.random((N, 40)) < 0.1).add_prefix("w")
    encoder = ColumnEncoder.fit_transform(graph_with(words))[0]
    partial = encoder.transform(graph_with(words.iloc[:, 1:])).matrix
    np.testing.assert_array_equal(
        partial.toarray(), encoder.transform(graph_with(words.assign(w0=0))).matrix.toarray()
    )
    assert encoder.transform(read_graph(nx.path_graph(N))).matrix.nnz == 0


def test_nothing_usable_gives_no_encoder():
    assert ColumnEncoder.fit_transform(read_graph(nx.path_graph(3))) == (None, None)
    assert ColumnEncoder.fit_transform(graph_with(np.ones((5, 2)))) == (None, None)


def test_a_saved_encoder_matches_columns_by_name(rng, tmp_path):
    table = people(rng)
    save_model(tmp_path / "model", ColumnEncoder.fit_transform(graph_with(table))[0])
    encoder = load_model(tmp_path / "model", ColumnEncoder)
    same = encoder.transform(graph_with(table.iloc[:50, ::-1]))
    np.testing.assert_array_equal(dense(same.matrix), encoded(table)[:50])
    assert same.notices == ()

    changed = table.drop(columns="age").assign(height=1.5).replace("Pune", "Cork")
    result = encoder.transform(graph_with(changed))
    expected = encoded(table).assign(**{"age": 0, "town=Pune": 0})
    np.testing.assert_array_equal(dense(result.matrix), expected)
    assert [notice.split(": ")[1] for notice in result.notices] == [
        "'age'.",
        "'height'.",
        "'Cork'.",
    ]
    assert encoder.transform(graph_with(table).without_features()).missing.all()
