import numpy as np
import pandas as pd
import pytest

import nodesure
from tests.graphs import is_same, is_within, nested_groups, part_of
from tests.results import (
    FORMAT_1,
    assert_levels_agree,
    assert_same_tables,
    audited_result,
    six_groups,
)

GRAPH, PAIRS, GROUPS = nested_groups()
each_signal = pytest.mark.parametrize("signal", [None, 3])


@each_signal
def test_a_cut_by_level_shows_that_level_and_changes_no_other(signal):
    result = six_groups(signal)
    for level in range(1, len(result.summary["levels"]) + 1):
        cut = result.cut(level=level)
        assert cut.summary["level"] == level and cut.embeddings is result.embeddings
        pd.testing.assert_frame_equal(cut.levels, result.levels)
        pd.testing.assert_frame_equal(cut.tree, result.tree)
        assert_levels_agree(cut)
        assert_same_tables(cut.cut(level=result.summary["level"]), result)


@each_signal
@pytest.mark.parametrize("count", [1, 2, 3, 4, 6, 7, 12])
def test_a_cut_by_count_gives_exactly_that_many(signal, count):
    cut = six_groups(signal).cut(clusters=count)
    clusters = cut.nodes["cluster"]
    assert set(clusters) == set(range(count))
    assert cut.clusters["size"].is_monotonic_decreasing
    assert cut.memberships.argmax(axis=1).ravel().tolist() == clusters.tolist()
    for true in (PAIRS, GROUPS):
        assert is_within(true, clusters) if count <= len(set(true)) else is_within(clusters, true)
    assert_levels_agree(cut)


def test_a_cut_beyond_the_leaves_says_that_its_borders_are_not_real():
    cut = six_groups().cut(clusters=7)
    assert (cut.clusters["same_as"] != "").sum() == 2
    assert any("No real border" in warning for warning in cut.summary["warnings"])


@each_signal
@pytest.mark.parametrize("count", [2, 6, 9])
def test_a_cut_is_the_same_after_loading_and_apply_keeps_its_grain(signal, count, tmp_path):
    result, cut = six_groups(signal), six_groups(signal).cut(clusters=count)
    result.save(tmp_path / "whole")
    nodesure.load(tmp_path / "whole").cut(clusters=count).save(tmp_path / "cut")
    loaded = nodesure.load(tmp_path / "cut")
    assert_same_tables(loaded, cut)
    assert_same_tables(loaded.apply(result.graph), cut)


def test_a_cut_after_apply_covers_the_new_nodes():
    is_old = np.arange(240) % 10 > 0
    applied = nodesure.fit(part_of(GRAPH, is_old)).apply(GRAPH)
    for true in (PAIRS, GROUPS):
        cut = applied.cut(clusters=len(set(true)))
        assert is_same(true, cut.nodes["cluster"])
        assert cut.nodes["new"].tolist() == (~is_old).tolist()
        assert_levels_agree(cut)


def test_a_cut_keeps_the_labels_and_tallies_them_anew():
    labelled = six_groups().classify({row: "abc"[PAIRS[row]] for row in range(0, 240, 8)})
    columns = ["label", "label_confidence", "label_set", "given_label", "novelty"]
    for count in (3, 6):
        cut = labelled.cut(clusters=count)
        pd.testing.assert_frame_equal(cut.nodes[columns], labelled.nodes[columns])
        assert set(cut.clusters["given_labels"]) == {f"{name} ({30 // count})" for name in "abc"}
        assert cut.apply(GRAPH).nodes["label"].tolist() == labelled.nodes["label"].tolist()


@pytest.mark.parametrize("count", [2, 5])
def test_a_cut_of_an_audit_can_return_to_the_given_names(count, tmp_path):
    audited = audited_result()
    audited.cut(clusters=count).save(tmp_path)
    cut = nodesure.load(tmp_path)
    assert cut.nodes["cluster"][:120].nunique() == count
    assert_levels_agree(cut)
    assert cut.cut(clusters=4).nodes["cluster"].tolist() == audited.nodes["cluster"].tolist()


@pytest.mark.parametrize("grain", [{"level": 1}, {"clusters": 2}])
def test_format_1_must_be_fitted_again(grain):
    saved = nodesure.load(FORMAT_1 / "planted")
    for result in (saved, saved.apply(saved.graph)):
        with pytest.raises(nodesure.InputError, match="Fit it again"):
            result.cut(**grain)


@pytest.mark.parametrize(
    ("grain", "message"),
    [
        ({}, "either"),
        ({"level": 1, "clusters": 2}, "either"),
        *[({"level": value}, "--level must") for value in (0, -1, 9, 1.0, True, "1")],
        *[({"clusters": value}, "--clusters must") for value in (0, 241, 2.5, True)],
    ],
)
def test_a_grain_that_does_not_exist_is_refused(grain, message):
    with pytest.raises(nodesure.InputError, match=message):
        six_groups().cut(**grain)
