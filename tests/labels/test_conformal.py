import numpy as np
import pytest
import torch

from nodesure.labels.conformal import calibrated, label_sets, labels_needed, least_rank
from nodesure.maths.softmax import fit_affine


def test_ranks_are_exact():
    assert [labels_needed(each) for each in (0.8, 0.9, 0.99)] == [4, 9, 99]
    assert [least_rank(count, 0.9) for count in (8, 9, 18, 19, 99)] == [0, 1, 1, 2, 10]


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        ((7, 8, 4), [[0, 1, 2]]),
        ((20, 50, 30), [[0], [1], [2]]),
        ((40, 5, 6), [[0], [1, 2]]),
        ((40, 3, 30), [[0], [2], [0, 1, 2]]),
    ],
)
def test_sets_match_counting_label_by_label(sizes, expected):
    rng, truth = np.random.default_rng(0), np.repeat(range(3), sizes)
    folds = np.arange(len(truth)) % 5
    held_out, by_fold = rng.dirichlet([1] * 3, len(truth)), rng.dirichlet([1] * 3, (5, 200))
    groups = calibrated(held_out, truth, folds, 0.9)
    assert [group.classes.tolist() for group in groups] == expected
    counted = np.zeros((200, 3), bool)
    for classes in expected:
        labels = np.flatnonzero(np.isin(truth, classes))
        below = sum(held_out[at, truth[at]] <= by_fold[folds[at]] for at in labels)
        counted[:, classes] |= (below[:, classes] + 1) / (len(labels) + 1) > 0.1 + 1e-9
    assert np.array_equal(label_sets(groups, by_fold), counted)


def test_a_model_owes_nothing_to_the_rows_that_it_leaves_out():
    inputs = torch.randn(12, 4, generator=torch.Generator().manual_seed(0), dtype=torch.float64)
    inputs[-2:] += 1
    targets, used = torch.eye(3).double().repeat(4, 1), (torch.arange(12) < 10).double()[None]
    alone = fit_affine(inputs[:10], targets[:10], used[:, :10], 0.5)
    torch.testing.assert_close(fit_affine(inputs, targets, used, 0.5), alone, atol=1e-3, rtol=0)
