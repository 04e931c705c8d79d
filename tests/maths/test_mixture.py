import numpy as np
import torch
from torch.distributions import Categorical, Independent, MixtureSameFamily, Normal

from nodesure.maths.mixture import estimate_mixture, log_joint, log_responsibilities

GENERATOR = torch.Generator().manual_seed(0)
POINTS = torch.randn(40, 4, generator=GENERATOR, dtype=torch.float64)
WEIGHTS = torch.rand(40, 3, generator=GENERATOR, dtype=torch.float64)


def test_estimates_are_weighted_moments():
    mixture = estimate_mixture(POINTS, WEIGHTS, point_variances=torch.full_like(POINTS, 0.5))
    for component, weights in enumerate(WEIGHTS.T.numpy()):
        mean = np.average(POINTS.numpy(), axis=0, weights=weights)
        variance = np.average((POINTS.numpy() - mean) ** 2, axis=0, weights=weights)
        np.testing.assert_allclose(mixture.means[component], mean, atol=1e-8)
        np.testing.assert_allclose(mixture.variances[component], variance + 0.5)
    torch.testing.assert_close(mixture.log_weights.exp(), WEIGHTS.sum(dim=0) / WEIGHTS.sum())


def test_likelihood_matches_torch_distributions():
    mixture = estimate_mixture(POINTS, WEIGHTS)
    components = Independent(Normal(mixture.means, mixture.variances.sqrt()), 1)
    expected = MixtureSameFamily(Categorical(logits=mixture.log_weights), components)
    found = log_joint(POINTS, mixture).logsumexp(dim=1)
    torch.testing.assert_close(found, expected.log_prob(POINTS))


def test_alternating_the_two_steps_raises_the_likelihood():
    responsibilities, likelihoods = WEIGHTS / WEIGHTS.sum(dim=1, keepdim=True), []
    for _ in range(10):
        mixture = estimate_mixture(POINTS, responsibilities)
        likelihoods.append(float(log_joint(POINTS, mixture).logsumexp(dim=1).sum()))
        responsibilities = log_responsibilities(POINTS, mixture).exp()
    assert (np.diff(likelihoods) > 0).all()


def test_an_empty_component_stays_finite():
    mixture = estimate_mixture(POINTS, WEIGHTS * torch.tensor([1, 1, 0]))
    assert log_responsibilities(POINTS, mixture).isfinite().all()
