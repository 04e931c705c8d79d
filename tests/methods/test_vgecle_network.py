import scipy.sparse as sp
import torch
from torch.distributions import Categorical, Independent, Normal, kl_divergence

from nodesure.maths.mixture import Mixture
from nodesure.maths.propagation import SparseMatrix
from nodesure.methods.vgecle.network import MixturePrior, RowEncoder
from nodesure.presets import VGECLESettings


def test_the_prior_term_matches_torch_distributions():
    generator = torch.Generator().manual_seed(0)
    mean, log_variance, draw = torch.randn(3, 5, 1, 2, generator=generator, dtype=torch.float64)
    means, log_variances = torch.randn(2, 3, 2, generator=generator, dtype=torch.float64)
    nodes = Independent(Normal(mean, (log_variance / 2).exp()), 1)
    components = Independent(Normal(means, (log_variances / 2).exp()), 1)
    shares = Categorical(logits=components.log_prob(draw))
    expected = (shares.probs * kl_divergence(nodes, components)).sum(dim=1)
    expected += kl_divergence(shares, Categorical(means.new_ones(3)))

    prior = MixturePrior(Mixture(torch.zeros(3), means, log_variances.exp()))
    torch.testing.assert_close(prior.kl(mean[:, 0], log_variance[:, 0].exp(), draw[:, 0]), expected)


def test_variances_start_as_set_and_stay_finite_for_a_hub():
    encoder = RowEncoder(4, VGECLESettings(width=3), torch.Generator().manual_seed(0))
    hub = SparseMatrix.from_scipy(sp.csr_array([[1e6, 1e6, 1e6, 0]]))
    assert encoder(hub)[1].log().isfinite().all()
    variance = torch.tensor([1e-4, 1, 50])
    encoder.set_variance(variance)
    torch.testing.assert_close(encoder(hub)[1][0], variance)
