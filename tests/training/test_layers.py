import pytest
import scipy.sparse as sp
import torch
from torch.distributions import Normal, kl_divergence

from nodesure.errors import InputError
from nodesure.maths.propagation import as_inputs
from nodesure.training.layers import GaussianLinear
from nodesure.training.state import load_arrays, to_arrays


def seeded(seed=0):
    return torch.Generator().manual_seed(seed)


def test_draws_follow_the_weights_distribution():
    layer = GaussianLinear(100, 100, seeded(), raw_deviation=0.0)
    noise = (layer.draw(seeded(1)).weight - layer.mean).detach()
    assert float(noise.std()) == pytest.approx(0.693, abs=0.02)
    assert torch.equal(layer.draw(None).weight, layer.mean)


def test_sparse_and_dense_inputs_agree():
    layer = GaussianLinear(6, 3, seeded(), raw_deviation=-1.0)
    torch.nn.init.ones_(layer.bias)
    matrix = sp.random_array((5, 6), density=0.4, random_state=0)
    sparse, dense = (layer(as_inputs(form), seeded()) for form in (matrix, matrix.toarray()))
    torch.testing.assert_close(sparse, dense)


def test_kl_and_hyperprior_match_torch_distributions():
    layer = GaussianLinear(4, 3, seeded(), raw_deviation=-2.0).double()
    expected = kl_divergence(Normal(layer.mean, layer.deviation), Normal(0.0, 0.5)).sum()
    torch.testing.assert_close(layer.kl(0.25), expected)

    log_prior = Normal(0, 0.5).log_prob(layer.mean) + Normal(1, 2).log_prob(layer.raw_deviation)
    parameters = layer.mean, layer.raw_deviation
    found = torch.autograd.grad(layer.hyperprior(4, 0.25, 1.0), parameters)
    torch.testing.assert_close(found, torch.autograd.grad(-log_prior.sum(), parameters))


def test_building_and_drawing_leave_the_global_generator_alone():
    before = torch.get_rng_state()
    GaussianLinear(4, 3, seeded(), raw_deviation=0.0).draw(seeded())
    assert torch.equal(before, torch.get_rng_state())


def test_arrays_restore_a_layer_and_refuse_another_shape():
    saved, other = GaussianLinear(4, 3, seeded(0)), GaussianLinear(4, 3, seeded(1))
    load_arrays(other, to_arrays(saved))
    assert torch.equal(other.mean, saved.mean)
    with pytest.raises(InputError, match="do not fit"):
        load_arrays(GaussianLinear(5, 3, seeded()), to_arrays(saved))
