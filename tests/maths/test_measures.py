import pytest
import torch

from nodesure.maths.measures import Likelihoods, Moments, astd, min_max_scaled, psfv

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


def test_likelihood_measures_match_the_papers_formulas():
    losses = DRAWS[:, :, 0] + 8
    found = gathered(Likelihoods(), losses).measures()
    for reading, likelihoods, order in (("", (-losses).exp(), 1), ("_loss", losses, -1)):
        shares, mean = likelihoods / likelihoods.sum(dim=0), order * likelihoods.mean(dim=0)
        expected = {
            "cmds": 1 / (20 * shares.square().sum(dim=0)),
            "likelihood": mean,
            "waic": mean - likelihoods.log().var(dim=0, correction=0),
        }
        for name, values in expected.items():
            torch.testing.assert_close(found[name + reading], values.float(), atol=0, rtol=1e-5)


def test_cmds_spans_from_one_dominant_draw_to_full_agreement():
    losses = torch.tensor([[0.0, 90], [90, 90], [90, 90], [90, 90]])
    assert gathered(Likelihoods(), losses).measures()["cmds"].tolist() == pytest.approx([0.25, 1])
