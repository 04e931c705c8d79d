"""Results that a release wrote open whole, and their models still apply."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from typer.testing import CliRunner

import nodesure
from nodesure.cli.app import app
from tests.results import assert_levels_agree

SAVED = Path(__file__).parents[1] / "saved"
FOLDERS = sorted(path.parent for path in SAVED.glob("format-*/*/summary.json"))
each_folder = pytest.mark.parametrize(
    "folder", FOLDERS, ids=[f"{path.parent.name}/{path.name}" for path in FOLDERS]
)


def assert_holds_what_was_written(result, folder):
    nodes = pd.read_parquet(folder / "nodes.parquet")
    clusters = pd.DataFrame(json.loads((folder / "summary.json").read_bytes())["cluster_table"])
    pd.testing.assert_frame_equal(result.nodes[nodes.columns], nodes)
    pd.testing.assert_frame_equal(result.clusters[clusters.columns], clusters)
    np.testing.assert_array_equal(result.embeddings, np.load(folder / "embeddings.npy"))
    np.testing.assert_array_equal(result.spread, np.load(folder / "spread.npy"))
    assert not (result.memberships != sp.load_npz(folder / "memberships.npz")).nnz


@each_folder
def test_it_opens_unchanged_and_can_be_saved_again(folder, tmp_path):
    saved = nodesure.load(folder)
    assert_holds_what_was_written(saved, folder)
    saved.save(tmp_path)
    assert_holds_what_was_written(nodesure.load(tmp_path), folder)
    assert saved.nodes["id"][0] in str(saved.explain(saved.nodes["id"][0]))


@each_folder
def test_apply_keeps_its_clusters_labels_and_space(folder):
    saved = nodesure.load(folder)
    again = saved.apply(saved.graph)
    assert again.clusters["cluster"].tolist() == saved.clusters["cluster"].tolist()
    assert not again.nodes["new"].any()
    assert (again.nodes["cluster"] == saved.nodes["cluster"]).mean() >= 0.95
    old, new = (
        each / np.linalg.norm(each, axis=1, keepdims=True)
        for each in (saved.embeddings, again.embeddings)
    )
    assert (old * new).sum(axis=1).mean() > 0.98
    if "label" in saved.nodes:
        assert again.nodes["given_label"].tolist() == saved.nodes["given_label"].tolist()
        assert (again.nodes["label"] == saved.nodes["label"]).mean() >= 0.9


@pytest.mark.parametrize(
    "name", ["nodes.parquet", "embeddings.npy", "memberships.npz", "graph.npz", "model.safetensors"]
)
def test_a_file_cut_short_is_refused(name, tmp_path):
    shutil.copytree(SAVED / "format-1" / "planted", tmp_path, dirs_exist_ok=True)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-40])
    with pytest.raises(nodesure.InputError):
        nodesure.load(tmp_path)


@each_folder
def test_its_levels_agree_with_its_nodes(folder):
    saved = nodesure.load(folder)
    for kind in ("cluster", "confidence"):
        assert saved.levels[f"{kind}_{saved.summary['level']}"].equals(saved.nodes[kind])
    assert_levels_agree(saved.apply(saved.graph))


@each_folder
def test_its_model_file_applies_on_its_own(folder, tmp_path):
    saved = nodesure.load(folder)
    shutil.copy(folder / "model.safetensors", tmp_path)
    arguments = ["apply", str(tmp_path), str(folder / "graph.npz"), "--out", str(tmp_path / "run")]
    outcome = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert outcome.exit_code == 0, outcome.output
    nodes = nodesure.load(tmp_path / "run").nodes
    # An audit's given clusters are not in the file, so a misplaced node goes to its likeliest.
    likeliest = saved.clusters["cluster"].to_numpy()[saved.memberships.argmax(axis=1).ravel()]
    assert (nodes["cluster"] == likeliest).mean() >= 0.95
