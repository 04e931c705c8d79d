"""Working in the page: decisions, cuts and changes, and what comes back out of it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import nodesure
from nodesure.pipeline.changes import with_changes
from tests.report.table import column
from tests.results import MARKUP, labelled_result, nested_graph, nested_result, synthetic_record

FORMULA = '=1+1, "two"'


@pytest.fixture
def downloaded(tmp_path):
    def saved(page, button="#download"):
        with page.expect_download() as download:
            page.click(button)
        download.value.save_as(tmp_path / "saved.csv")
        return tmp_path / "saved.csv"

    return saved


def test_decisions_survive_a_reload_and_go_to_classify_and_audit(show, downloaded):
    result = labelled_result()
    page = show(result)
    page.select_option("#list", "Label in doubt")
    page.click("#queue .stage td >> nth=0")
    top, (first, second, *_) = page.evaluate("scrollY"), column(page, "Node")
    page.locator("#decision input").press_sequentially(FORMULA)
    page.click("#next")
    assert (page.text_content("#case h3"), page.evaluate("scrollY")) == (second, top)
    other = (result.explain(second).node["cluster"] + 1) % 3
    page.select_option("#decision select", label=str(other))
    page.reload()
    assert column(page, "Decision")[:2] == [f"labelled {FORMULA}", f"moved to {other}"]
    page.select_option("#decided", "yes")
    assert column(page, "Node") == [first, second]

    file, nodes = downloaded(page), result.nodes.set_index("id")
    assert "'=1+1" in file.read_text()
    given = result.classify(file).nodes.set_index("id")["given_label"]
    assert given.dropna().to_dict() == nodes["given_label"].dropna().to_dict() | {first: FORMULA}
    audited = nodesure.audit(result.graph, file).nodes.set_index("id")["cluster"]
    assert audited.to_dict() == nodes["cluster"].to_dict() | {second: other}


def test_without_labels_the_named_clusters_are_the_classes(show, downloaded):
    result = nested_result()
    ids = np.array(["007", "=A1", "'=B2", "@me", "-3", MARKUP, *result.graph.ids[6:]], object)
    result = replace(
        result, graph=replace(result.graph, ids=ids), nodes=result.nodes.assign(id=ids)
    )
    page, own = show(result), result.nodes["cluster"]
    page.click(f".card:has-text('Cluster {own[0]}') h3 button")
    page.fill("#cluster-name", "+first")
    for node in (*ids[:6], "100", "101"):
        page.fill("#search", node)
        page.click("text=Decide on this node")
        page.press("#decision .choice >> nth=0", "Enter")
    page.keyboard.press("Enter")  # the focus has stayed, so this takes the last one back
    given = result.classify(downloaded(page)).nodes.set_index("id")["given_label"].dropna()
    assert given.to_dict() == dict.fromkeys(ids[:6], "+first") | {"100": str(own[100])}


def test_an_accuracy_gives_a_cut_and_its_list(show, downloaded):
    result = labelled_result()
    curve = {"kept": [0.3, 0.6, 1], "least_confidence": [0.99, 0.8, 0.4], "accuracy": [1, 0.9, 0.7]}
    labels = result.summary["labels"] | {"retention": curve}
    page = show(replace(result, summary=result.summary | {"labels": labels}))
    page.fill("#accuracy", "85")
    page.press("#accuracy", "Enter")
    accepted = result.nodes.query("given_label.isna() and label_confidence >= 0.8")
    assert f"of 0.8 or more. That is {len(accepted)} of" in page.text_content("#cut")
    page.click("#cut [data-list=accepted]")
    assert set(pd.read_csv(downloaded(page, "#download-list"))["id"]) == set(accepted["id"])


def test_an_audit_lists_nodes_that_belong_elsewhere(show):
    given = {node: "abcd"[node // 30] for node in range(120)} | {7: "d"}
    page = show(nodesure.audit(nested_graph(), given))
    page.click("#overview [data-list=elsewhere]")
    assert [column(page, title) for title in ("Node", "Cluster", "Likelier")] == [
        ["7"],
        ["d"],
        ["a"],
    ]
    assert page.is_visible("#decision >> text=Move to a")


def test_changes_lead_to_their_nodes(show):
    now, earlier = synthetic_record(100, 3), synthetic_record(100, 3)
    earlier.nodes.loc[5, "cluster"] = 2
    match = {"shared_nodes": 98, "kept": 0.99, "splits": [], "merges": [], "new": [], "gone": []}
    now = replace(now, summary=now.summary | {"match": match})
    page = show(with_changes(now, earlier, np.r_[:98, -1, -1]))
    assert "Nodes since then: 2 new, 1 moved, 2 gone." in page.text_content("#overview")
    assert page.locator("#gone .tag").all_text_contents() == ["98", "99"]
    assert page.locator("#growth td").all_text_contents()[3:5] == ["0", "1"]
    page.click("#changes >> text=1 moved node")
    assert (column(page, "Node"), column(page, "Earlier")) == (["5"], ["2"])
    page.click("#changes >> text=2 new nodes")
    assert column(page, "Node") == ["98", "99"]
