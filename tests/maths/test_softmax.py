import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from nodesure.maths.softmax import fit_blend, fit_softmax


def test_softmax_regression_matches_scikit_learn_on_each_subset():
    random = np.random.default_rng(0)
    classes = random.integers(3, size=200)
    inputs = (np.eye(3, 6)[classes] + random.normal(size=(200, 6))).astype(np.float32)
    subsets = np.stack([np.arange(200) % 2, np.ones(200)]).astype(np.float32)
    weights = fit_softmax(*map(torch.tensor, (inputs, np.eye(3, dtype="f")[classes], subsets)), 0.5)
    for found, subset in zip(weights, subsets.astype(bool), strict=True):
        exact = LogisticRegression(C=2, fit_intercept=False, tol=1e-8).fit(
            inputs[subset], classes[subset]
        )
        np.testing.assert_allclose(found, exact.coef_.T, atol=0.01)


def test_blend_recovers_the_weights_that_made_the_classes():
    random = torch.Generator().manual_seed(0)
    scores, truth = torch.randn(20_000, 4, 2, generator=random), torch.tensor([1.5, -0.5])
    classes = torch.multinomial((scores @ truth).softmax(1), 1, generator=random)[:, 0]
    np.testing.assert_allclose(fit_blend(scores, classes, torch.zeros(2), 1.0), truth, atol=0.05)
