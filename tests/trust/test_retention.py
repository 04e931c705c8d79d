import pytest

from nodesure.trust.retention import retention_area, retention_curve


def test_the_surest_nodes_come_first():
    curve = retention_curve([False, True, True, False], [0.1, 0.9, 0.5, 0.7])
    assert curve.tolist() == pytest.approx([1, 1 / 2, 2 / 3, 1 / 2])


def test_a_constant_score_gets_the_overall_accuracy():
    assert retention_area([True, True, True, False], [1, 1, 1, 1]) == 0.75
