import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from nodesure.cli import main
from nodesure.storage.atomic import RESULT_FILES
from tests.graphs import planted_graph


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    """Runs a command in a folder with edges.csv, nodes.csv, groups.csv and labels.csv."""
    monkeypatch.chdir(tmp_path)
    graph, groups = planted_graph(120, inside=0.95)
    ids = np.array(["=1+1", "007", "7", *(f"n{row}" for row in range(3, 120))])
    ends = ids[np.column_stack(sp.triu(graph.adjacency).coords)]
    pd.DataFrame(ends, columns=["source", "target"]).to_csv("edges.csv", index=False)
    pd.DataFrame(graph.features, ids).add_prefix("x").to_csv("nodes.csv", index_label="id")
    classes = pd.Series(np.array(list("abc"))[groups], ids, name="class")
    classes.to_csv("groups.csv", index_label="id")
    classes[:30].to_csv("labels.csv", index_label="id")

    def run(line):
        monkeypatch.setattr(sys, "argv", ["nodesure", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capfd.readouterr()

    return run


FIT = "fit edges.csv --nodes nodes.csv --clusters 3 --out run"


def test_fit_writes_the_folder_and_speaks_only_on_standard_error(run, tmp_path):
    status, out, err = run(f"{FIT} --labels labels.csv")
    assert (status, out) == (0, "")
    assert "120 nodes" in err and "3 clusters of 40 to 40 nodes" in err and "apostrophe" in err
    expected = RESULT_FILES - {"link_model.safetensors", "missing_links.parquet"}
    assert {file.name for file in (tmp_path / "run").iterdir()} == expected
    assert not (tmp_path / "run.partial").exists()
    summary = json.loads((tmp_path / "run/summary.json").read_text())
    assert (summary["nodes"], summary["clusters"], summary["labels"]["accuracy"]) == (120, 3, 1)
    assert {"=1+1", "007", "7"} < set(pd.read_parquet("run/nodes.parquet")["id"])
    assert "\n'=1+1," in (tmp_path / "run/nodes.csv").read_text()


def test_apply_in_a_fresh_process_repeats_the_fit(run):
    run(f"{FIT} --labels labels.csv")
    line = "-m nodesure apply run edges.csv --nodes nodes.csv --out again"
    subprocess.run([sys.executable, *line.split()], check=True, capture_output=True)
    again = pd.read_parquet("again/nodes.parquet")
    assert not again.pop("new").any()
    pd.testing.assert_frame_equal(again, pd.read_parquet("run/nodes.parquet"))


def test_audit_classify_suggest_and_match(run):
    assert run("audit edges.csv groups.csv --out audited")[0] == 0
    assert pd.read_csv("audited/clusters.csv")["cluster"].tolist() == ["a", "b", "c"]
    assert run("classify audited labels.csv --out labelled")[0] == 0
    assert pd.read_csv("labelled/nodes.csv").eval("label == cluster").all()
    header, *lines = run("suggest labelled --count 4")[1].splitlines()
    assert header.startswith("id,") and len(lines) == 4
    run(FIT)
    assert "100% of the 120 shared nodes" in run(f"{FIT} --match run --force --seed 3")[2]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fit absent.csv --out run", "absent.csv"),
        ("fit edges.csv --out run --clusters 0", "--clusters"),
        ("fit edges.csv --out run --clusters 121", "cannot form"),
        ("fit edges.csv --out run --clusters 3 --resolution 2", "only one"),
        ("fit edges.csv --out run --seed -1", "--seed"),
        ("fit edges.csv --out run --coverage 90", "--coverage"),
        ("fit edges.csv --out run --method magic", "magic"),
        ("fit edges.csv --out run --method vgcl --preset flickr", "flickr"),
        ("fit edges.csv --out run --method vade", "--clusters"),
        ("fit edges.csv --out run --device abacus", "abacus"),
        ("fit edges.csv --out run --match absent", "not a nodesure result"),
        ("fit edges.csv --out nodes.csv --force", "is a file"),
        ("apply absent edges.csv --out run", "no such file"),
        ("suggest absent", "not a nodesure result"),
    ],
)
def test_bad_usage_is_status_2_with_its_cause(run, tmp_path, line, cause):
    status, _, err = run(line)
    assert status == 2 and cause in err
    assert not (tmp_path / "run").exists()


def test_a_bad_weight_is_named_by_file_and_line(run, tmp_path):
    (tmp_path / "bad.csv").write_text("source,target,weight\na,b,1\nb,c,inf\n")
    status, _, err = run("fit bad.csv --out run")
    assert status == 2 and "bad.csv" in err and "line 3" in err


def test_an_earlier_result_needs_force(run):
    run(FIT)
    status, _, err = run(FIT)
    assert status == 2 and "--force" in err


def test_ctrl_c_leaves_no_folder(run, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("nodesure.result.save_model", interrupt)
    assert run(FIT)[0] == 1
    assert {file.suffix for file in tmp_path.iterdir()} == {".csv"}


@pytest.mark.parametrize("line", ["--help", "fit --help", "check edges.csv --nodes nodes.csv"])
def test_light_commands_import_neither_torch_nor_scikit_learn(run, line):
    command = [sys.executable, "-X", "importtime", "-m", "nodesure", *line.split()]
    imports = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    names = {each.rpartition("|")[2].strip() for each in imports.splitlines()}
    assert "typer" in names and not names & {"torch", "sklearn"}


@pytest.mark.parametrize(
    "line",
    [
        "fit edges.csv --nodes run/nodes.csv --out run",
        "fit edges.csv --labels run/../run/nodes.parquet --out run",
        "fit run --out run",
        "audit edges.csv run/nodes.csv --out run",
        "apply run edges.csv --nodes nodes.csv --nodes run/nodes.csv --out run",
        "classify run run/clusters.csv --out run",
        "export run --out run/graph.npz",
    ],
)
def test_no_command_overwrites_its_input(run, tmp_path, line):
    run(FIT)
    (tmp_path / "run/clusters.csv").write_bytes((tmp_path / "labels.csv").read_bytes())
    before = {file: file.read_bytes() for file in (tmp_path / "run").iterdir()}
    status, _, err = run(f"{line} --force")
    assert status == 2 and "is an input" in err
    assert {file: file.read_bytes() for file in (tmp_path / "run").iterdir()} == before


def test_a_result_can_be_updated_in_place(run):
    run(FIT)
    assert run("classify run labels.csv --out run --force")[0] == 0
    assert run("apply run edges.csv --nodes nodes.csv --other-nodes --out run --force")[0] == 0
    assert pd.read_parquet("run/nodes.parquet")["new"].all()


def test_names_that_the_streams_cannot_encode_are_escaped(run, tmp_path, monkeypatch):
    for name in ("edges.csv", "nodes.csv"):
        text = (tmp_path / name).read_text().replace("n3,", "Łódź,").replace("n3\n", "Łódź\n")
        (tmp_path / name).write_text(text.replace("x0", "Łódź"), encoding="utf-8")
    for line in (
        f"{FIT}Łódź",
        "check edges.csv --nodes nodes.csv",
        "explain runŁódź Łódź",
        "export runŁódź --out Łódź.graphml",
    ):
        stream = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
        monkeypatch.setattr(sys, "stdout", stream)
        monkeypatch.setattr(sys, "stderr", stream)
        assert run(line)[0] == 0
        assert "\\u0141ód\\u017a" in stream.buffer.getvalue().decode("cp1252")
