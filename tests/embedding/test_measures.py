import pytest
import torch

from nodesure.embedding.measures import Likelihoods, Moments, astd, min_max_scaled, psfv

DRAWS = torch.randn(20, 6, 4, generator=torch.Generator().manual_seed(0), dtype=torch.float64)


def gathered(gatherer, draws):
    for draw in draws:
        gatherer.add(draw)
    return gatherer


def test_embedding_measures_match_the_stacked_formulas():
    moments = gathered(Moments(), DRAWS)
    torch.testing.assert_close(moments.mean, DRAWS.mean(dim=0))
    torch.testing.assert_close(astd(moments), DRAWS.std(dim=0, correction=0).mean(dim=1))
    torch.testing.assert_close(psfv(moments), DRAWS.var(dim=0, correction=0).mean(dim=1))


def test_min_max_scaling_spans_each_column_and_survives_a_constant_one():
    scaled = min_max_scaled(torch.tensor([[1.0, 5], [2, 5], [5, 5]]))
    assert scaled.tolist() == [[0, 0], [0.25, 0], [1, 0]]


def test_likelihood_measures_match_the_stacked_formulas():
    losses = DRAWS[:, :, 0] + 8
    found = gathered(Likelihoods(), losses)
    shares = (-losses).softmax(dim=0)
    torch.testing.assert_close(found.cmds, 1 / (20 * shares.square().sum(dim=0)))
    torch.testing.assert_close(found.likelihood, -losses.mean(dim=0))
    torch.testing.assert_close(found.waic, -losses.mean(dim=0) - losses.var(dim=0, correction=0))


def test_cmds_spans_from_one_dominant_draw_to_full_agreement():
    losses = torch.tensor([[0.0, 900], [900, 900], [900, 900], [900, 900]])
    assert gathered(Likelihoods(), losses).cmds.tolist() == pytest.approx([0.25, 1])
