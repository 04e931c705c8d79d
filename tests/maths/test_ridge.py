import numpy as np
import torch
from sklearn.linear_model import Ridge

from nodesure.maths.ridge import ridge_regression


def test_it_agrees_with_scikit_learn():
    rows, targets = np.hsplit(np.random.default_rng(0).random((40, 9)), [6])
    weights, offsets = ridge_regression(torch.tensor(rows), torch.tensor(targets), 0.1)
    expected = Ridge(0.1 * 40).fit(rows, targets)
    np.testing.assert_allclose(weights, expected.coef_.T)
    np.testing.assert_allclose(offsets, expected.intercept_)
