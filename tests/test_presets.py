import pytest

from nodesure.errors import InputError
from nodesure.presets import vgcl_settings, vgecle_settings


def test_the_ablations_remove_one_part_each():
    vgcl, plain_prior, fixed = (
        vgcl_settings(method, "citeseer") for method in ("vgcl", "vi-infonce", "infonce")
    )
    assert vgcl.deviation_hyperprior_variance and vgcl.mean_hyperprior_variance
    assert plain_prior.is_bayesian and plain_prior.prior_variance == vgcl.prior_variance
    assert not (plain_prior.deviation_hyperprior_variance or plain_prior.mean_hyperprior_variance)
    assert not fixed.is_bayesian and fixed.samples == 1
    assert vgecle_settings("vade").teacher_weight == 0 < vgecle_settings().teacher_weight


def test_epochs_can_be_changed():
    assert vgcl_settings(preset="pubmed").epochs == 1500
    assert vgcl_settings(preset="pubmed", epochs=3).epochs == vgecle_settings(epochs=3).epochs == 3


@pytest.mark.parametrize(
    "look_up, arguments, message",
    [
        (vgcl_settings, ("vgcl", "flickr"), "cora, citeseer, pubmed"),
        (vgecle_settings, ("vade", "pubmed"), "cora, blogcatalog, flickr"),
        (vgcl_settings, ("vade",), "not one of the methods"),
        (vgecle_settings, ("vade", None, 0), "at least 1"),
    ],
)
def test_mismatched_choices_are_bad_input(look_up, arguments, message):
    with pytest.raises(InputError, match=message):
        look_up(*arguments)
