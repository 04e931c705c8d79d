from dataclasses import replace

import pandas as pd
import pytest
import scipy.io
import torch

from nodesure.errors import InputError
from nodesure.progress import Progress
from nodesure.reproduce import embedding_baselines, vgcl_runs, vgecle_runs
from nodesure.reproduce.papers import reproduce
from nodesure.reproduce.runs import Request
from tests.graphs import planted_graph

TINY_VGCL = {"epochs": 2, "samples": 1, "width": 16, "evaluation_samples": 3}
TINY_VGECLE = {"epochs": 1, "pretraining_epochs": 8, "first_hidden": 64, "second_hidden": 32}
ONE_MODEL = Request(("cora",), ("infonce",), runs=2, changes=TINY_VGCL)


class Notices(Progress, list):
    notice = list.append


@pytest.fixture
def planted(monkeypatch):
    """Every data set's name gives one small graph with two plain groups."""
    graph, groups = planted_graph(150, 2, inside=0.9, signal=2)
    labelled = replace(graph, features=(graph.features > 0.5).astype("float32")), groups
    for module in (vgcl_runs, vgecle_runs):
        monkeypatch.setattr(module, "load_labelled", lambda name: labelled)
    monkeypatch.setattr(vgcl_runs, "SPLITS_PER_RUN", 1)


def test_vgcl_gives_every_table_figure_and_verdict(planted, tmp_path):
    pytest.importorskip("gensim")
    pytest.importorskip("torch_geometric")
    before = torch.get_rng_state()
    page = reproduce("vgcl", tmp_path, Request(("cora",), runs=1, changes=TINY_VGCL)).read_text(
        "utf-8"
    )
    assert torch.equal(before, torch.get_rng_state())
    assert "not run" not in page and "83.5" in page and "Not as published" in page

    table = pd.read_csv(tmp_path / "vgcl.csv").query("part == 'table1'").set_index("method")
    assert set(table.index) == set(vgcl_runs.METHODS) and (table["accuracy"] > 65).all()
    assert table.loc["vgcl"].filter(like="area.").notna().sum() == 18
    drawn = {path.stem for path in tmp_path.glob("*.png")}
    assert drawn == {"vgcl_retention_cora", "vgcl_tsne", "vgcl_parameters", "vgcl_hyperpriors"}


def test_vgecle_gives_every_table_figure_and_verdict(planted, tmp_path):
    request = Request(("blogcatalog",), runs=1, changes=TINY_VGECLE)
    page = reproduce("vgecle", tmp_path, request).read_text("utf-8")
    assert "not run" not in page and "35.61" in page and "Table 3" in page
    assert (tmp_path / "vgecle_sensitivity.png").exists()

    runs = pd.read_csv(tmp_path / "vgecle.csv")
    assert runs["part"].value_counts().to_dict() == {"table3": 30, "figure2": 10, "table2": 7}
    assert runs.query("part == 'table2'")["acc"].mean() > 80


def test_a_local_matlab_file_is_a_data_set(tmp_path):
    graph, groups = planted_graph(90, inside=0.95, signal=None)
    arrays = {"network": graph.adjacency, "group": (groups[:, None] == range(3)).astype(float)}
    scipy.io.savemat(tmp_path / "own.mat", arrays)
    request = Request((str(tmp_path / "own.mat"),), ("spectral",), runs=1)
    page = reproduce("vgecle", tmp_path / "out", request).read_text("utf-8")
    assert "own.mat ACC" in page and "100.0 (1)" in page


def test_finished_runs_are_kept_and_the_time_is_told_first(planted, tmp_path):
    request, notices = replace(ONE_MODEL, datasets=("citeseer",)), Notices()
    assert reproduce("vgcl", tmp_path / "unused", request, dry_run=True) is None
    assert not (tmp_path / "unused").exists()
    reproduce("vgcl", tmp_path, replace(request, runs=1))
    assert "(2)" in reproduce("vgcl", tmp_path, request, notices).read_text("utf-8")
    assert notices[0].startswith("1 of 2 runs to do: about")
    assert notices[1] == "Run 1 of 1: table1_citeseer_infonce_1"

    with pytest.raises(InputError, match="other settings"):
        reproduce("vgcl", tmp_path, replace(request, changes={}))
    (tmp_path / "runs" / "table1_citeseer_infonce_0.npz").write_bytes(b"")
    with pytest.raises(InputError, match="not a saved run"):
        reproduce("vgcl", tmp_path, request)


@pytest.mark.parametrize(
    "paper, asked, message",
    [
        ("vgcl", Request(datasets=("flickr",)), "no data set 'flickr'"),
        ("vgcl", Request(methods=("vade",)), "no method 'vade'"),
        ("vgecle", Request(("cora",), parts=("table3",)), "No experiment"),
        ("vgecle", Request(changes={"samples": 2}), "only vgcl"),
    ],
)
def test_requests_that_match_nothing_are_bad_input(planted, tmp_path, paper, asked, message):
    with pytest.raises(InputError, match=message):
        reproduce(paper, tmp_path, asked)


def test_a_missing_library_is_named_before_any_run(planted, tmp_path, monkeypatch):
    monkeypatch.setattr(embedding_baselines, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="pip install gensim"):
        reproduce("vgcl", tmp_path, Request())
