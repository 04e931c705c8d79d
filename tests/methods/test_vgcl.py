from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import scipy.sparse as sp
import torch

import nodesure
from nodesure.errors import InputError, TrainingError
from nodesure.maths import precision
from nodesure.maths.measures import SURENESS_SIGN
from nodesure.methods.vgcl import model as vgcl
from nodesure.presets import VGCL_METHODS, vgcl_settings
from nodesure.progress import Progress
from nodesure.reproduce.scoring import probe
from nodesure.storage.model_file import load_model, save_model
from nodesure.training.checkpoint import Checkpoint
from tests.graphs import AWKWARD, planted_graph

GRAPH, GROUPS = planted_graph(signal=0.5, width=64)
INPUTS = GRAPH.adjacency, GRAPH.features


def settings(method="vgcl", **changes):
    small = {"width": 16, "epochs": 4, "samples": 2, "evaluation_samples": 6}
    return replace(vgcl_settings(method), **small | changes)


def embed(chosen, inputs=INPUTS, seed=0, **options):
    return vgcl.transform(vgcl.fit(*inputs, chosen, seed=seed), *inputs, **options)


@pytest.mark.parametrize(
    "method, batch_size", [*((name, 300) for name in VGCL_METHODS), ("vgcl", 90)]
)
def test_training_beats_no_training(method, batch_size):
    def accuracy(epochs):
        output = embed(settings(method, epochs=epochs, batch_size=batch_size))
        return np.mean([probe(output.embeddings, GROUPS, seed).right.mean() for seed in range(2)])

    assert accuracy(60) > accuracy(0) + 0.05


@pytest.mark.parametrize("name", [name for name in AWKWARD if name.endswith("features")])
def test_awkward_graphs_give_finite_rows(name):
    graph = AWKWARD[name]
    output = embed(settings(), (graph.adjacency, graph.features), all_measures=True)
    for values in (output.embeddings, output.spread, *output.measures.values()):
        assert len(values) == graph.n_nodes and np.isfinite(values).all()
    assert (output.cmds >= 1 / 6 - 1e-6).all() and (output.cmds <= 1).all()


def test_only_weight_uncertainty_gives_spread_and_astd():
    model = vgcl.fit(*INPUTS, settings())
    drawn = vgcl.transform(model, *INPUTS, all_measures=True)
    assert drawn.measures.keys() == SURENESS_SIGN.keys() and drawn.spread.any()
    fixed = vgcl.transform(model, *INPUTS, all_measures=True, weight_uncertainty=False)
    for output in (fixed, embed(settings("infonce"), all_measures=True)):
        assert output.measures.keys() == SURENESS_SIGN.keys() - {"astd", "astd_norm"}
        assert not output.spread.any() and output.measures["psfv"].all()


def test_a_tighter_hyperprior_widens_the_weights():
    def raw_deviation(variance):
        model = vgcl.fit(*INPUTS, settings(epochs=30, deviation_hyperprior_variance=variance))
        return model.weights["encoder.second.raw_deviation"].mean()

    assert raw_deviation(1e-6) > raw_deviation(None)


def test_the_seed_alone_decides_the_result():
    before = torch.get_rng_state()
    first, again, other = (embed(settings(), seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first.embeddings, again.embeddings)
    assert np.array_equal(first.cmds, again.cmds)
    assert not np.allclose(first.embeddings, other.embeddings)
    assert torch.equal(before, torch.get_rng_state())


def test_storage_and_units_do_not_matter(monkeypatch):
    monkeypatch.setattr(precision, "gains_from_bfloat16", lambda device: False)
    other = GRAPH.adjacency * 4096, sp.csr_array(GRAPH.features / 1024)
    expected = embed(settings()).embeddings
    np.testing.assert_allclose(embed(settings(), other).embeddings, expected, atol=1e-3)


def test_a_saved_model_embeds_a_grown_graph(tmp_path):
    model = vgcl.fit(*INPUTS, settings("infonce"))
    save_model(tmp_path / "model", model)
    grown = sp.block_diag([GRAPH.adjacency] * 2, format="csr"), np.vstack([GRAPH.features] * 2)
    output = vgcl.transform(load_model(tmp_path / "model", vgcl.VGCLModel), *grown)
    expected = vgcl.transform(model, *INPUTS).embeddings
    np.testing.assert_allclose(output.embeddings, np.vstack([expected] * 2), atol=1e-5)


def test_an_interrupted_fit_resumes_to_the_same_model(tmp_path, monkeypatch):
    class Interrupting(Progress):
        def advance(self, stage, done, total):
            if done == 2:
                raise KeyboardInterrupt

    monkeypatch.setattr(vgcl, "Checkpoint", partial(Checkpoint, every_seconds=0))
    fit = partial(vgcl.fit, *INPUTS, settings(batch_size=100))
    with pytest.raises(KeyboardInterrupt):
        fit(checkpoint=tmp_path / "state", progress=Interrupting())
    assert (tmp_path / "state").exists()
    np.testing.assert_equal(fit(checkpoint=tmp_path / "state").weights, fit().weights)


def test_unusable_features_are_refused():
    model = vgcl.fit(*INPUTS, settings())
    with pytest.raises(InputError, match="64 feature columns, not 3"):
        vgcl.transform(model, GRAPH.adjacency, GRAPH.features[:, :3])
    with pytest.raises(InputError, match="300 nodes but 5 feature rows"):
        vgcl.fit(GRAPH.adjacency, GRAPH.features[:5], settings())
    with pytest.raises(TrainingError):
        vgcl.fit(GRAPH.adjacency, GRAPH.features * np.nan, settings())
    with pytest.raises(TrainingError):
        vgcl.transform(model, GRAPH.adjacency, GRAPH.features * np.nan)


def test_fit_gives_the_model_binary_words_as_they_are(monkeypatch):
    words = sp.csr_array(np.random.default_rng(0).random((300, 200)) < 0.05, dtype=np.float32)
    seen, transform = [], vgcl.transform

    def spy(model, adjacency, features, **options):
        seen.append(features)
        return transform(model, adjacency, features, **options)

    monkeypatch.setattr(vgcl, "transform", spy)
    result = nodesure.fit(GRAPH.adjacency, words, method="infonce", epochs=1)
    result.apply(result.graph)
    assert len(seen) == 2
    for features in seen:  # in any order of the columns
        assert not (features @ features.T != words @ words.T).nnz
