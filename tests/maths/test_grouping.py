import numpy as np
import torch
from nodesure.maths.merging import Agglomeration, Rule
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from torch.distributions import Normal

from nodesure.maths import kmeans
from nodesure.maths.softmax import fit_blend, fit_softmax


def test_scores_are_the_mixtures_log_joint_up_to_a_constant():
    random = torch.Generator().manual_seed(0)
    points, means = torch.randn(20, 5, generator=random), torch.randn(3, 5, generator=random)
    sizes, variance = torch.tensor([5.0, 20, 75]), 0.4
    joint = (
        Normal(means.double(), variance**0.5).log_prob(points[:, None]).sum(2) + (sizes / 100).log()
    )
    scores = kmeans.scores(points, kmeans.Centres(means, sizes), prior=2 * variance)
    np.testing.assert_allclose((scores / (2 * variance)).softmax(1), joint.softmax(1), atol=1e-3)


def test_micro_clusters_reach_a_tiny_distant_group():
    random = torch.Generator().manual_seed(0)
    points = torch.cat([torch.randn(5000, 4, generator=random), torch.full((3, 4), 60.0)])
    micro = kmeans.micro_clusters(points, 32, random)
    assert micro.sizes.sum() == 5003
    assert micro.sizes[micro.means[:, 0].argmax()] == 3


def test_agglomeration_is_wards():
    points = np.random.default_rng(0).normal(size=(80, 3))
    found = Agglomeration(points, np.ones(80)).run(6)
    assert adjusted_rand_score(found, fcluster(linkage(points, "ward"), 6, "maxclust")) == 1


def test_only_alike_or_small_clusters_merge():
    means, sizes = [[1, 0], [1, 0.1], [-1, 0]], [100, 100, 200]
    assert Agglomeration(means, sizes, Rule(0.4, 1)).run().tolist() == [0, 0, 1]
    assert Agglomeration(means, sizes, Rule(0.9999, 1)).run().tolist() == [0, 1, 2]
    assert Agglomeration(means, sizes, Rule(0.9999, 150)).run().tolist() == [0, 0, 1]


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
