"""A table that nodesure wrote, with the user's answers added, goes back in as labels."""

import io
import shutil
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import nodesure
from nodesure.cli.app import app
from nodesure.reading.assignments import read_assignments
from tests.graphs import planted_graph

HEADINGS = ("answer", "class", "label", "Label", "cluster", "status", "given_label", "new", "")


def run(*arguments):
    outcome = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert outcome.exit_code == 0, outcome.output
    return outcome


def said(outcome):
    return " ".join(outcome.output.split())


@cache
def fitted(is_labelled):
    graph, groups = planted_graph(90)
    labels = {str(row): "pqr"[groups[row]] for row in range(15)} if is_labelled else None
    return nodesure.fit(graph, clusters=3, labels=labels)


@pytest.fixture(params=[False, True], ids=["no labels yet", "labelled"])
def folder(request, tmp_path):
    fitted(request.param).save(tmp_path / "run")
    return tmp_path / "run"


def as_written(source):
    return pd.read_csv(source, dtype=str, keep_default_na=False)


@pytest.mark.parametrize("names", [("cat", "dog", ""), ("1", "0", "")])
@pytest.mark.parametrize("is_whole", [False, True])
def test_any_heading_in_any_place(folder, is_whole, names, tmp_path):
    source = folder / "nodes.csv" if is_whole else io.StringIO(run("suggest", folder).stdout)
    table, graph = as_written(source), nodesure.load(folder).graph
    answers = np.resize(names, len(table))
    expected = np.full(graph.n_nodes, None)
    expected[graph.rows_of(table["id"])] = [answer or None for answer in answers]
    for heading in HEADINGS:
        for place in (0, 1, table.shape[1] - 1, table.shape[1]):
            answered = table.copy()
            answered.insert(place, heading, answers, allow_duplicates=True)
            answered.to_csv(tmp_path / "answered.csv", index=False)
            if heading == table.columns[-1] == "given_label" and place > 1:
                with pytest.raises(nodesure.InputError, match="Rename yours"):
                    read_assignments(tmp_path / "answered.csv", graph, are_labels=True)
                continue
            found = read_assignments(tmp_path / "answered.csv", graph, are_labels=True)
            assert found.values.tolist() == expected.tolist(), (heading, place)


def test_the_command_trains_on_the_answers_and_names_unknown_ids(folder, tmp_path):
    table = as_written(io.StringIO(run("suggest", folder).stdout))
    table["verdict"], table.loc[0, "id"] = np.resize(["cat", "Cat ", "dog", "", "cat"], 20), "gone"
    table.to_csv(tmp_path / "answered.csv", index=False)
    text = said(run("classify", folder, tmp_path / "answered.csv", "--out", tmp_path / "next"))
    assert "15 labels in 2 classes: a balanced accuracy" in text
    assert "Left out 1 id" in text
    assert ("replace the earlier ones" in text) == ("label" in table)
    assert set(nodesure.load(tmp_path / "next").nodes["given_label"].dropna()) == {"cat", "dog"}


@pytest.mark.parametrize("heading", ["answer", "label", "given_label"])
def test_the_same_in_python(folder, heading):
    result = nodesure.load(folder)
    answered = result.suggest(12).assign(**{heading: ["cat", "dog", None] * 4})
    report = result.classify(answered).summary["labels"]
    assert (report["labelled"], report["classes"]) == (8, ["cat", "dog"])


def test_a_labelled_result_passes_on_its_given_labels_and_not_its_predictions(tmp_path):
    fitted(True).save(tmp_path / "run")
    for source in (tmp_path / "run", tmp_path / "run/nodes.csv"):
        assert fitted(False).classify(source).summary["labels"]["labelled"] == 15


def test_a_released_results_figures_still_show(tmp_path):
    old = shutil.copytree(Path(__file__).parents[1] / "saved/format-1/planted", tmp_path / "old")
    nodesure.load(old).save(tmp_path / "saved")
    assert "balanced accuracy of" in said(run("apply", old, old, "--out", tmp_path / "applied"))
    for name in ("saved", "applied"):
        assert "balanced accuracy of" in (tmp_path / name / "report.html").read_text("utf-8")
