import pytest
import torch
from torch.nn.functional import cross_entropy, normalize

from nodesure.maths import infonce, precision
from nodesure.maths.infonce import info_nce


def slow_info_nce(first, second, temperature):
    points = normalize(torch.cat([first, second]).double())
    logits = (points @ points.T / temperature).fill_diagonal_(-torch.inf)
    partners = torch.arange(len(points)).roll(len(first))
    return cross_entropy(logits, partners, reduction="none").view(2, -1).mean(dim=0)


def two_views(n_nodes, width, dtype=torch.float64):
    generator = torch.Generator().manual_seed(0)
    shared, noise = torch.randn(2, n_nodes, width, generator=generator, dtype=dtype)
    return shared.clone().requires_grad_(), (shared + noise).requires_grad_()


@pytest.mark.parametrize("n_nodes", [1, 3, 8, 21])
@pytest.mark.parametrize("kept_bytes", [0, 1500, 10**6])
def test_tiles_give_the_exact_loss_and_gradient(monkeypatch, n_nodes, kept_bytes):
    monkeypatch.setattr(infonce, "CPU_TILES", (8, 8))
    monkeypatch.setattr(infonce, "KEPT_BYTES", kept_bytes)
    views = two_views(n_nodes, 3)
    torch.testing.assert_close(info_nce(*views, 0.4), slow_info_nce(*views, 0.4))
    assert torch.autograd.gradcheck(lambda *pair: info_nce(*pair, 0.4), views, fast_mode=True)


@pytest.mark.parametrize("bfloat16, tolerance", [(False, 1e-4), (True, 0.01)])
@pytest.mark.parametrize("temperature", [0.2, 0.9])
def test_narrow_formats_stay_close_to_float64(monkeypatch, bfloat16, tolerance, temperature):
    monkeypatch.setattr(precision, "gains_from_bfloat16", lambda device: bfloat16)
    views = two_views(700, 32, torch.float32)
    fast, slow = info_nce(*views, temperature), slow_info_nce(*views, temperature)
    assert fast.dtype == torch.float32
    assert (fast - slow).abs().max() < 2 * tolerance
    found, expected = (torch.cat(torch.autograd.grad(loss.mean(), views)) for loss in (fast, slow))
    assert (found - expected).norm() < tolerance * expected.norm()


def test_zero_rows_and_the_lowest_temperature_stay_finite():
    first = torch.ones(600, 4)
    first[0] = 0
    first.requires_grad_()
    losses = info_nce(first, torch.ones(600, 4), infonce.MIN_TEMPERATURE)
    losses.sum().backward()
    assert losses.isfinite().all() and first.grad.isfinite().all()
    assert not first.grad[0].any()


def test_a_temperature_that_would_overflow_is_refused():
    with pytest.raises(ValueError, match="temperature"):
        info_nce(*two_views(3, 2), 0.001)


def test_kept_tiles_are_bounded(monkeypatch):
    monkeypatch.setattr(infonce, "KEPT_BYTES", 3 * 2**20)
    losses = info_nce(*two_views(1500, 4, torch.float32), 0.5)
    assert 0 < sum(tile.nbytes for tile in losses.grad_fn.kept.values()) <= 3 * 2**20
