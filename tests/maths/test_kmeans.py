import numpy as np
import torch
from torch.distributions import Normal

from nodesure.maths import kmeans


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
    points = torch.cat([torch.randn(1000, 4, generator=random), torch.full((3, 4), 60.0)])
    micro = kmeans.micro_clusters(points, 32, random)
    assert micro.sizes.sum() == 1003
    assert micro.sizes[micro.means[:, 0].argmax()] == 3
