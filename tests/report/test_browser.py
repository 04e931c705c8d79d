"""The page as a reader meets it, in headless Chromium."""

import shutil
from dataclasses import replace

import pytest

import nodesure
from nodesure.report.page import render_page
from tests.graphs import AWKWARD, planted_graph
from tests.results import (
    MARKUP,
    audited_result,
    labelled_result,
    nested_result,
    plain_result,
    synthetic_record,
)

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a record's page. The test fails on any request, console message or injected markup."""
    file, faults, requests = tmp_path / "report.html", [], []
    page = browser.new_page(viewport={"width": 1366, "height": 900})
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("request", lambda request: requests.append(request.url))

    def opened(record):
        file.write_bytes(render_page(record))
        page.goto(file.as_uri())
        for colouring in page.locator("#colour option").all_inner_texts():
            page.select_option("#colour", colouring)
        return page

    yield opened
    assert page.locator("script").count() == 2
    assert not page.locator("b", has_text="bad").count()
    page.close()
    assert (faults, set(requests)) == ([], {file.as_uri()})


def column(page, number):
    return page.locator(f"#queue tbody td:nth-child({number})").all_text_contents()


def test_search_tells_a_nodes_story(show):
    result = labelled_result()
    page, node = show(result), f"n100{MARKUP}"
    page.fill("#search", "N100")
    page.press("#search", "Enter")
    story = result.explain(node)
    assert page.text_content("#story h3") == node
    assert f"Predicted label: {story.node['label']}," in page.text_content("#story")
    shown = page.locator(".bar > span").first.text_content().removesuffix("%")
    assert int(shown) == pytest.approx(100 * story.probabilities.iloc[0], abs=0.6)
    assert page.locator("#neighbours .chip").all_text_contents() == list(story.neighbours["id"][:8])
    similar = page.locator("#similar .chip").all_text_contents()
    assert len(similar) == 8
    assert set(similar) <= set(story.similar["id"])

    page.click("#similar .chip")
    assert page.text_content("#story h3") == similar[0]
    page.fill("#search", "nobody")
    assert page.text_content("#matches") == "No such node."


def test_the_pointer_names_and_chooses_a_node(show):
    page = show(labelled_result())
    page.select_option("#colour", "cluster")
    page.click("#zoom-in")
    page.click("#reset")
    page.evaluate("new Promise(requestAnimationFrame)")
    painted = page.evaluate("""() => {
        const canvas = document.querySelector("canvas"), { width, height } = canvas;
        const pixels = canvas.getContext("2d").getImageData(0, 0, width, height).data;
        const at = pixels.findIndex((value, index) => index % 4 === 3 && value > 200) >> 2;
        return { x: at % width, y: Math.floor(at / width) };
    }""")
    page.hover("canvas", position=painted)
    node = page.text_content("#tip").split("\n")[0]
    assert node in set(labelled_result().graph.ids)
    page.click("canvas", position=painted)
    assert page.text_content("#story h3") == node


def test_the_queue_sorts_filters_and_pages(show):
    nodes = labelled_result().nodes
    page = show(labelled_result())
    assert page.text_content("#range").endswith(f"of {(nodes['status'] == 'review').sum()}")
    page.select_option("#list", "All nodes")
    assert float(column(page, 3)[0]) == pytest.approx(nodes["confidence"].min(), abs=0.01)
    page.click("#queue th >> text=Node")
    page.click("#next")
    assert column(page, 1) == list(nodes["id"][15:30])
    page.click("#queue th >> text=Node")
    assert column(page, 1)[0] == "n239"
    page.select_option("#within", "2")
    assert set(column(page, 2)) == {"2"}


def test_it_fits_a_phone(show):
    page = show(labelled_result())
    page.set_viewport_size({"width": 360, "height": 740})
    page.fill("#search", f"n000{MARKUP}")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert MARKUP in page.text_content(".card .tag")


def test_an_audits_clusters_keep_their_names(show):
    graph, groups = planted_graph(n_nodes=90)
    page = show(nodesure.audit(graph, [f"{MARKUP}{group}" for group in groups]))
    assert page.text_content(".card h3") == f"Cluster {MARKUP}0"
    assert "the clusters that you gave" in page.text_content("#evidence")
    page.click(".card h3 button")
    page.click(".card .chip")
    assert f"Cluster {MARKUP}0," in page.text_content("#story")


def test_new_nodes_and_one_known_class_get_lists(show):
    result = plain_result().classify({"0": "fraud", "3": "fraud"})
    ids = result.graph.ids.copy()
    ids[-1] = "newcomer"
    page = show(result.apply(replace(result.graph, ids=ids)))
    page.select_option("#list", "New nodes")
    assert column(page, 1) == ["newcomer"]
    page.select_option("#list", "Most like fraud")
    assert not {"0", "3"} & set(column(page, 1))
    assert len(column(page, 1)) == 15


@pytest.mark.parametrize("name", ["three nodes", "isolated nodes", "star, with features"])
def test_awkward_graphs(show, name):
    page = show(nodesure.fit(AWKWARD[name], epochs=1))
    last = AWKWARD[name].ids[-1]
    page.fill("#search", last)
    assert page.text_content("#story h3") == last


@pytest.mark.parametrize("options", [{"method": "vgcl"}, {"method": "vgecle", "clusters": 3}, {}])
def test_each_method_on_random_edges(show, options):
    graph = planted_graph(n_nodes=90, inside=0)[0]
    result = nodesure.fit(graph, epochs=1, **options)
    page = show(result)
    page.fill("#search", "5")
    assert f"Cluster {result.nodes['cluster'][5]}, with" in page.text_content("#story")


def test_a_nodes_path_and_the_levels(show):
    result = nested_result()
    page, n_levels = show(result), len(result.summary["levels"])
    page.fill("#search", "7")
    path = page.locator("#path td:nth-child(2)").all_text_contents()
    assert path == [str(name) for name in result.explain(7).path["cluster"]]
    assert f"Sure down to level {result.nodes['sure_level'][7]} of" in page.text_content("#story")
    assert page.locator(".level").count() == n_levels
    page.click(".level.shown summary")
    assert page.locator(".level.shown td:nth-child(3)").all_inner_texts() == ["30"] * 4
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize("clusters", [None, 4])
def test_nodes_that_cannot_be_placed(show, clusters):
    page = show(nested_result(clusters))
    page.fill("#search", "121")
    assert "It cannot be placed." in page.text_content("#story")
    page.select_option("#list", "Unknown")
    assert (column(page, 1), column(page, 2)) == (["120", "121"], ["none", "none"])


def test_an_audit_says_which_borders_are_real(show):
    page = show(audited_result())
    assert page.locator("#hiding p").first.text_content() == "both holds 2 groups"
    assert page.locator("#alike p").all_text_contents() == ["left has no real border with right"]
    page.fill("#search", "70")
    assert MARKUP in page.text_content("#path")


def test_a_sample_says_so(show):
    record = synthetic_record(50_000, 1_000)
    page = show(record)
    assert "20,000 of the 50,000 nodes" in page.text_content("#sampled")
    assert "largest 200 of 1,000 clusters" in page.text_content("#clusters")
    assert float(column(page, 3)[0]) == pytest.approx(record.nodes["confidence"].min(), abs=0.01)
    page.click(".card .chip")
    assert page.text_content("#story h3") == "0"
    page.fill("#search", "nobody")
    assert "nodesure explain" in page.text_content("#matches")
