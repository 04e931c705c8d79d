import json
import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

from nodesure.cli.check import check


@pytest.fixture
def run(tmp_path):
    (tmp_path / "edges").write_text("from,to,weight\na,b,2\nb,a,2\nb,c,1\nc,d,1\n")
    (tmp_path / "nodes").write_text("id,[red]age,team,y\na,30,u,p\nb,41,v,p\nc,35,u,q\nd,9,v,\n")
    app = typer.Typer()
    app.command()(check)
    files = [str(tmp_path / "edges"), "--nodes", str(tmp_path / "nodes")]
    return lambda *options: CliRunner().invoke(app, [*files, *options], catch_exceptions=False)


def test_json(run):
    report = json.loads(run("--json", "--label-column", "y", "--ignore", "team").stdout)
    expected = {"nodes": 4, "edges": 3, "features": 1, "weighted": True, "labelled": 3}
    assert {key: report[key] for key in expected} == expected
    assert report["columns"] == {"[red]age": "number, standardised"}
    assert report["counts"]["both_directions"] == 1


def test_the_account_shows_names_as_they_are(run):
    text = run().stdout
    assert "4 nodes, 3 weighted edges, 3 feature columns" in text
    assert "Merged 1 pair listed in both directions." in text
    assert "'[red]age'" in text
    assert "2 categories" in text


def test_the_command_imports_no_numerics_until_it_runs():
    code = "import sys, nodesure.cli.check; print({'numpy', 'pandas', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_direction_types_and_batches_are_told(run):
    options = ("--node-type", "team", "--batch", "y")
    report = json.loads(run("--json", *options).stdout)
    assert (report["directed"], report["node_types"]) == (True, {"u": 2, "v": 2})
    assert "Batches: 'p' (2), 'q' (1), 'unknown' (1)." in run(*options).stdout
    assert not json.loads(run("--json", "--undirected").stdout)["directed"]
