import torch

from nodesure.maths import kmeans
from nodesure.trust.ensemble import MOST_NEARBY, Ensemble


def test_agreement_is_the_mean_overlap_with_each_members_nearest_component():
    generator, count = torch.Generator().manual_seed(0), 3 * MOST_NEARBY
    groups = torch.arange(2400) % count
    points = torch.randn(count, 12, generator=generator)[groups]
    points += 0.4 * torch.randn(points.shape, generator=generator)
    micro = kmeans.micro_clusters(points, 200, generator)
    ensemble = Ensemble.fit(points, micro, groups, count, 4, generator)

    expected = torch.zeros(len(points))
    for member in zip(*map(torch.tensor, (ensemble.means, ensemble.sizes)), strict=True):
        found = kmeans.nearest(points, kmeans.Centres(*member), ensemble.prior)
        ours, theirs = (each[:, None] == each for each in (groups, found))
        expected += (ours & theirs).sum(dim=1) / (ours | theirs).sum(dim=1) / 4
    assert expected.min() < 0.7 < 0.9 < expected.max()
    torch.testing.assert_close(ensemble.agreement(points, groups), expected)
