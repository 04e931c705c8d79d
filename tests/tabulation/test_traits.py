from dataclasses import replace

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.metrics import adjusted_rand_score

import nodesure
from nodesure.preprocessing.encoding import ColumnEncoder
from nodesure.tabulation.traits import traits_of
from tests.graphs import graph_of, planted_graph


def described(groups, **fields):
    graph, count = replace(graph_of(len(groups), [0], [1]), **fields), groups.max() + 1
    traits = traits_of(graph, ColumnEncoder.fit_transform(graph)[1], groups, count)
    return [set(words.split("; ")) for words in traits.of(np.arange(count), np.zeros(count, int))]


def test_stop_words_describe_no_cluster_as_text_or_as_columns():
    groups = np.arange(200) % 2
    phrases = ["the war of the worlds", "la casa de los espíritus"]
    titles = pd.DataFrame({"title": [f"{phrases[row % 2]} part{row // 8}" for row in range(200)]})
    assert described(groups, table=titles) == [{"war", "worlds"}, {"casa", "espíritus"}]

    names = ("The", "war", "de", "casa", *(f"w{column}" for column in range(20)))
    counts = np.c_[np.eye(2)[groups].repeat(2, axis=1), np.eye(20)[np.arange(200) // 10]]
    features = sp.csr_array(counts, dtype=np.float32)
    assert described(groups, features=features, feature_names=names) == [{"war"}, {"casa"}]


def test_a_word_that_all_clusters_use_describes_none_in_any_language():
    is_second = np.arange(2000) % 2 == 1
    counts = np.random.default_rng(0).random((2000, 20)) < 0.1
    counts[:, 0] = np.arange(2000) % 20 < np.where(is_second, 20, 17)
    names = ("ja", *(f"w{column}" for column in range(19)))
    features = sp.csr_array(counts, dtype=np.float32)
    assert "ja" not in described(is_second.astype(int), features=features, feature_names=names)[1]


def test_a_cluster_is_not_described_by_its_mix_of_types():
    types = np.array(["paper", "author"], object).repeat(100)
    groups = np.r_[[0] * 80, [1] * 20, [0] * 20, [1] * 80]
    table = {
        "venue": np.where(types == "paper", np.tile(["KDD", "ICML"], 100), None),
        "field": np.where(types == "author", np.array(["graphs", "cells"])[groups], None),
    }
    found = described(groups, table=pd.DataFrame(table, dtype=object), types=types)
    assert found == [{"field=graphs"}, {"field=cells"}]


def test_short_titles_do_not_displace_the_edges():
    graph, groups = planted_graph(n_nodes=800, n_groups=8, inside=0.85, signal=None)
    rng = np.random.default_rng(0)
    # Only half of the groups have words of their own; the others' titles say nothing.
    own = [f"topic{group}x{rng.integers(2)}" if group < 4 else "" for group in groups]
    titles = [f"The {word} of place{rng.integers(300)}" for word in own]
    result = nodesure.fit(replace(graph, table=pd.DataFrame({"title": titles})))
    assert result.summary["evidence"]["agreeing_directions"] >= 3
    assert result.summary["evidence"]["feature_share"] < 0.2 and 8 in result.summary["levels"]
    assert adjusted_rand_score(groups, result.nodes["cluster"]) > 0.9
