import pytest
import torch

from nodesure.clusters.discriminant import FOLDS, DiscriminantFitter
from nodesure.maths.members import Members
from nodesure.recipe import Recipe


def test_it_is_calibrated_on_gaussian_features_and_silent_without_any():
    generator, groups = torch.Generator().manual_seed(0), torch.arange(6000) % 4
    features = 0.25 * torch.randn(4, 30, generator=generator)[groups]
    features += torch.randn(features.shape, generator=generator)
    features[:100], folds = 0, torch.arange(6000) % FOLDS
    model = DiscriminantFitter(features, folds, Recipe().feature_ridge).fit(
        Members.certain(groups, 4)
    )
    scores = model.log_likelihoods(features, folds)
    confidence, guesses = scores[100:].softmax(dim=1).max(dim=1)
    accuracy = float((guesses == groups[100:]).float().mean())
    assert 0.5 < accuracy == pytest.approx(float(confidence.mean()), abs=0.02)
    assert not scores[:100].any()
