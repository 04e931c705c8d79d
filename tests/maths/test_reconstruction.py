import torch
from torch.distributions import Bernoulli, Multinomial, Normal
from torch.testing import assert_close

from nodesure.maths import reconstruction

ROWS = torch.tensor([[0, 2, 0, 1], [0, 0, 0, 0], [3, 0, 0, 0]], dtype=torch.float64)
ENTRIES = reconstruction.Entries(3, *ROWS.nonzero().T, ROWS[ROWS != 0])
OUTPUTS = torch.randn(3, 4, generator=torch.Generator().manual_seed(0), dtype=torch.float64)


def test_squared_error_weighs_the_entries():
    expected = (torch.where(ROWS != 0, 25, 1) * (OUTPUTS - ROWS).square()).sum(dim=1)
    assert_close(reconstruction.squared_error(OUTPUTS, ENTRIES, 25), expected)


def test_gaussian_and_bernoulli_match_torch_distributions():
    found = reconstruction.gaussian_loss(OUTPUTS, ENTRIES, OUTPUTS.new_tensor(4).log())
    assert_close(found, -Normal(OUTPUTS, 2).log_prob(ROWS).sum(dim=1))
    expected = -Bernoulli(logits=OUTPUTS).log_prob(ROWS.sign()).sum(dim=1)
    assert_close(reconstruction.bernoulli_loss(OUTPUTS, ENTRIES), expected)


def test_multinomial_matches_torch_distributions_up_to_its_constant():
    constant = (ROWS.sum(dim=1) + 1).lgamma() - (ROWS + 1).lgamma().sum(dim=1)
    expected = constant - Multinomial(3, logits=OUTPUTS).log_prob(ROWS)
    assert_close(reconstruction.multinomial_loss(OUTPUTS, ENTRIES), expected)


def test_multinomial_passes_gradcheck():
    logits = OUTPUTS.clone().requires_grad_()
    assert torch.autograd.gradcheck(lambda x: reconstruction.multinomial_loss(x, ENTRIES), logits)
