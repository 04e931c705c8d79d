import pytest
import torch

from nodesure.clusters.discriminant import FOLDS, EvidenceFitter
from nodesure.maths.members import Members


def test_members_sum_like_a_dense_table():
    generator = torch.Generator().manual_seed(0)
    chances, options = torch.rand(50, 9, generator=generator).topk(3, dim=1)
    points, table = torch.randn(50, 4, generator=generator), torch.zeros(50, 9)
    expected = table.scatter_(1, options, chances).T @ points
    torch.testing.assert_close(Members(options, chances, 9).sums(points), expected)


def test_evidence_is_calibrated_on_gaussian_features_and_silent_without_any():
    generator, groups = torch.Generator().manual_seed(0), torch.arange(6000) % 4
    features = 0.25 * torch.randn(4, 30, generator=generator)[groups]
    features += torch.randn(features.shape, generator=generator)
    features[:100], folds = 0, torch.arange(6000) % FOLDS
    evidence = EvidenceFitter(features, folds).fit(Members.certain(groups, 4))
    scores = evidence.log_likelihoods(features, folds)
    confidence, guesses = scores[100:].softmax(dim=1).max(dim=1)
    accuracy = float((guesses == groups[100:]).float().mean())
    assert 0.5 < accuracy == pytest.approx(float(confidence.mean()), abs=0.02)
    assert not scores[:100].any()
