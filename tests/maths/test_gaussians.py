import torch
from torch.distributions import Independent, Normal
from torch.distributions import kl_divergence as reference_kl

from nodesure.maths import gaussians


def parameters(count, seed):
    generator = torch.Generator().manual_seed(seed)
    mean, log_variance = torch.randn(2, count, 5, generator=generator, dtype=torch.float64)
    return mean, log_variance.exp()


def normal(mean, variance):
    return Independent(Normal(mean, variance.sqrt()), 1)


def test_row_by_row_forms_match_torch_distributions():
    ours, theirs = parameters(7, 0), parameters(7, 1)
    expected_kl = reference_kl(normal(*ours), normal(*theirs))
    torch.testing.assert_close(gaussians.kl_divergence(*ours, *theirs), expected_kl)
    expected_density = normal(*theirs).log_prob(ours[0])
    torch.testing.assert_close(gaussians.log_density(ours[0], *theirs), expected_density)


def test_all_pairs_forms_match_torch_distributions():
    (mean, variance), theirs = parameters(7, 0), parameters(3, 1)
    expected_kl = reference_kl(normal(mean[:, None], variance[:, None]), normal(*theirs))
    torch.testing.assert_close(gaussians.pairwise_kl(mean, variance, *theirs), expected_kl)
    expected_density = normal(*theirs).log_prob(mean[:, None])
    torch.testing.assert_close(gaussians.pairwise_log_density(mean, *theirs), expected_density)


def test_all_pairs_density_is_accurate_far_from_the_origin():
    (points, _), (means, variances) = parameters(7, 0), parameters(3, 1)
    far = (points + 1000).float(), (means + 1000).float(), variances.float()
    expected = normal(means, variances).log_prob(points[:, None]).float()
    torch.testing.assert_close(gaussians.pairwise_log_density(*far), expected, atol=0.01, rtol=0)


def test_samples_have_the_given_moments():
    generator = torch.Generator().manual_seed(0)
    draws = gaussians.sample(torch.full((20_000,), 3.0), torch.tensor(2.0), generator)
    assert abs(draws.mean() - 3) < 0.05 and abs(draws.std() - 2) < 0.05
