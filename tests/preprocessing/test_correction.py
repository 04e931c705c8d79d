"""Types and batches are kept out of the encoded columns."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from nodesure import InputError
from nodesure.preprocessing.columns.values import dense
from nodesure.preprocessing.encoding import ColumnEncoder, describe_columns
from nodesure.storage.model_file import load_model, save_model
from tests.graphs import graph_of


def texts(values):
    return np.array([str(value) for value in values], dtype=object)


def nodes(size, **fields):
    return replace(graph_of(size, [0], [1]), **fields)


def cells(kinds, batches, width=30, effect=6):
    """Kinds and batches have the same centres in every call."""
    centres = np.random.default_rng(0).normal(size=(2, 20, width)) / width**0.5
    noise = np.random.default_rng(len(kinds)).normal(size=(len(kinds), width))
    points = 6 * centres[0, kinds] + effect * centres[1, batches] + noise
    return nodes(len(kinds), features=points.astype(np.float32), batches=texts(batches))


def recovery(matrix, kinds):
    found = KMeans(len(set(kinds)), n_init=5, random_state=0).fit_predict(matrix)
    return adjusted_rand_score(kinds, found)


MAKE_UPS = {  # cells of each kind, for each batch
    "alike": [[100, 100, 100]] * 2,
    "opposite": [[250, 60, 25], [25, 60, 250]],
    "a kind of its own in each": [[150, 150, 150, 0], [0, 150, 150, 150]],
    "two pure and one mixed": [[300, 0], [0, 300], [120, 120]],
    "many small": [[12, 8, 10]] * 20,
}


@pytest.mark.parametrize("effect", [0, 8])
@pytest.mark.parametrize("name", MAKE_UPS)
def test_kinds_remain_and_batches_go_whatever_their_make_up(name, effect):
    sizes = np.array(MAKE_UPS[name])
    batches, kinds = (each.ravel().repeat(sizes.ravel()) for each in np.indices(sizes.shape))
    columns = ColumnEncoder.fit_transform(cells(kinds, batches, effect=effect))[1]
    assert recovery(columns.matrix, kinds) > 0.9
    if effect:
        points = pd.DataFrame(columns.matrix).groupby(kinds).transform(lambda x: x - x.mean())
        left = points.groupby(batches).transform("mean").var().sum()
        assert left < 0.05 * points.var().sum()


def test_a_saved_encoder_repeats_itself_and_aligns_a_new_batch(tmp_path):
    kinds, batches = np.arange(600) % 3, np.arange(600) // 300
    graph = cells(kinds, batches, effect=8)
    encoder, columns = ColumnEncoder.fit_transform(graph)
    save_model(tmp_path / "model", encoder)
    encoder = load_model(tmp_path / "model", ColumnEncoder)
    np.testing.assert_array_equal(encoder.transform(graph).matrix, columns.matrix)

    new_kinds = np.repeat([0, 1], [150, 50])
    later = cells(new_kinds, np.full(200, 2), effect=8)
    named, unnamed = encoder.transform(later), encoder.transform(replace(later, batches=None))
    assert recovery(np.r_[columns.matrix, named.matrix], np.r_[kinds, new_kinds]) > 0.9
    np.testing.assert_array_equal(unnamed.matrix, named.matrix)
    assert not named.notices and "give --batch" in unnamed.notices[0]


def test_words_lose_their_batch_without_being_made_dense():
    rng, kinds, batches = np.random.default_rng(0), np.arange(600) % 3, np.arange(600) // 300
    topics = np.c_[np.tile(kinds[:, None], 12), np.tile(3 + batches[:, None], 20)]
    words = (60 * topics + rng.integers(60, size=topics.shape)).ravel()
    counts = sp.csr_array((np.ones(len(words), np.float32), (np.arange(600).repeat(32), words)))
    columns = ColumnEncoder.fit_transform(nodes(600, features=counts, batches=texts(batches)))[1]
    assert sp.issparse(columns.named) and columns.matrix.shape[1] < counts.shape[1] / 2
    assert recovery(columns.matrix, kinds) > 0.9 > recovery(dense(columns.named), kinds)


def test_batches_of_one_node_and_of_twins_stay_finite():
    graph = cells(np.arange(40) % 2, np.r_[[0] * 30, [1] * 8, 2, 3])
    graph.features[30:38] = graph.features[30]
    assert np.isfinite(ColumnEncoder.fit_transform(graph)[1].matrix).all()


def test_a_batch_for_each_node_is_refused():
    graph = replace(cells(np.arange(40) % 2, np.zeros(40, int)), batches=texts(range(40)))
    with pytest.raises(InputError, match="40 batches for 40 nodes"):
        ColumnEncoder.fit_transform(graph)


def typed(users_have_columns):
    rng, types = np.random.default_rng(0), np.repeat(["film", "user", "tag"], 100)
    is_film, is_user = types == "film", (types == "user") & users_have_columns
    titles = [" ".join(f"w{word}" for word in rng.integers(40, size=6)) for _ in types]
    table = {"title": np.where(is_film, titles, None), "kind": types}
    table["town"] = np.where(is_user, rng.choice(["Oslo", "Lima"], 300), None)
    numbers = np.where(np.c_[is_film, is_user], rng.normal([1990, 40], 10, (300, 2)), np.nan)
    return nodes(
        300,
        features=numbers.astype(np.float32),
        feature_names=("year", "age"),
        table=pd.DataFrame(table, dtype=object),
        types=texts(types),
    )


def test_one_types_columns_are_encoded_as_if_it_were_alone():
    graph = typed(users_have_columns=False)
    columns = ColumnEncoder.fit_transform(graph)[1]
    films = {"features": graph.features[:100], "table": graph.table[:100]}
    alone = ColumnEncoder.fit_transform(nodes(100, feature_names=("year", "age"), **films))[1]
    found, wanted = (pd.DataFrame(dense(x.matrix)[:100], columns=x.names) for x in (columns, alone))
    np.testing.assert_allclose(
        found[list(wanted)] / np.linalg.norm(found), wanted / np.linalg.norm(wanted), atol=1e-6
    )
    assert columns.missing.tolist() == [False] * 100 + [True] * 200
    assert describe_columns(graph)["kind"] == "left out: constant"


def test_no_direction_of_the_columns_tells_two_types_apart(tmp_path):
    graph = typed(users_have_columns=True)
    encoder, columns = ColumnEncoder.fit_transform(graph)
    for rows in np.split(columns.matrix, 3)[:2]:
        np.testing.assert_allclose(rows.mean(axis=0), 0, atol=1e-6)
        assert rows.var(axis=0).sum() == pytest.approx(1, rel=0.01)
    assert columns.missing.sum() == 100 and not columns.notices
    save_model(tmp_path / "model", encoder)
    encoder = load_model(tmp_path / "model", ColumnEncoder)
    np.testing.assert_array_equal(encoder.transform(graph).matrix, columns.matrix)
    assert encoder.transform(replace(graph, types=texts(["tag"] * 300))).missing.all()
    with pytest.raises(InputError, match="--node-type"):
        encoder.transform(replace(graph, types=None))
