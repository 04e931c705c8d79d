"""Runs each how-to's code as written, and checks that it does the job."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from sklearn.metrics import adjusted_rand_score
from typer.testing import CliRunner

import nodesure
from nodesure.cli.app import app
from tests.single_cell import scanpy  # noqa: F401

DOCS = Path(__file__).parents[1] / "docs"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def follow(name):
    """The variables that the page's Python leaves behind."""
    variables, text = {}, (DOCS / f"how-to-{name}.md").read_text(encoding="utf-8")
    for language, code in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(code, variables)
            continue
        for program, *arguments in map(shlex.split, code.splitlines()):
            outcome = CliRunner().invoke(app, arguments, catch_exceptions=False)
            assert (program, outcome.exit_code) == ("nodesure", 0), outcome.output
    return variables


def test_citations(data_dir):
    for name in ("cora.cites", "cora.content"):
        shutil.copy(data_dir / "files" / name, name)
    found = follow("citations")
    accepted, to_check = (
        (part["label"] == found["topics"][part.index]).mean()
        for part in (found["accepted"], found["to_check"])
    )
    assert accepted > max(0.85, to_check + 0.1)
    assert nodesure.load("cora-120").summary["labels"]["labelled"] == 120
    assert Path("cora.graphml").is_file()


@pytest.mark.usefixtures("scanpy")
def test_single_cell():
    found = follow("single-cell")
    adata, donors, query, tissue = (found[name] for name in ("adata", "donors", "query", "tissue"))
    is_myeloid = adata.obs["bulk_labels"].isin(["Dendritic", "CD14+ Monocyte"])
    assert adjusted_rand_score(is_myeloid, adata.obs["nodesure_cluster_1"]) > 0.7
    assert "MZB1 (+" in Path("cells/report.html").read_text(encoding="utf-8")
    assert len(nodesure.load("broad").clusters) == adata.obs["nodesure_cluster_1"].nunique()
    assert adata.obs["nodesure_R"].str.startswith("Dendritic,").sum() == 240
    assert 350 < len(found["sure"]) < 700

    assert adjusted_rand_score(donors.obs["nodesure"], adata.obs["nodesure"]) > 0.6
    assert abs(adjusted_rand_score(donors.obs["nodesure"], donors.obs["donor"])) < 0.01
    is_b = query.obs["bulk_labels"] == "CD19+ B"
    assert found["unassigned"][is_b].mean() > 0.9 and found["unassigned"][~is_b].mean() < 0.1
    assert adjusted_rand_score(tissue.obs["domain"], found["zones"]) > 0.7


def test_fraud():
    found = follow("fraud")
    frauds = found["ids"][found["is_fraud"]]
    assert found["suspects"].index.isin(frauds).mean() > 0.7
    assert found["queue"]["id"][:20].isin(frauds).mean() > 0.6
    assert len(found["opened"]) == 120
    assert found["flagged"].index.isin(frauds).mean() > 0.7

    ring, week3 = found["recruits"], found["week3"]
    usual = week3.loc[found["opened"].index]
    assert set(found["strangers"].index) == {*ring, *found["devices"]}
    assert not week3["sure_level"][ring].any() and week3["label"][ring].isna().all()
    assert week3["novelty"][ring].min() > usual["novelty"].quantile(0.95)
    assert (usual["status"] == "sure").mean() > 0.8

    refit = nodesure.load("refit")
    assert refit.summary["match"]["kept"] > 0.8
    assert refit.nodes.set_index("id")["cluster"][ring].isin(refit.summary["match"]["new"]).all()


def test_recommend():
    found = follow("recommend")
    picks, hits, genre, taste = (found[name] for name in ("picks", "hits", "genre", "taste"))

    def rows(ids):
        return ids.str.split(":").str[1].astype(int) - 1

    assert len(picks) == 5 * 600 and picks["title"].str.startswith("Film").all()
    assert len(hits) > 0.3 * len(found["aside"])
    assert picks["probability"].sum() == pytest.approx(len(hits), rel=0.2)
    assert (genre[rows(found["alike"]["id"])] == genre[0]).all()
    assert (taste[rows(found["odd"]["source"])] != genre[rows(found["odd"]["target"])]).mean() > 0.9
