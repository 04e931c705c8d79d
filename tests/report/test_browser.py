"""The page as a reader meets it, in headless Chromium."""

from dataclasses import replace

import pytest

import nodesure
from tests.graphs import AWKWARD, graph_of, planted_graph
from tests.report.people import people
from tests.report.table import column
from tests.results import (
    MARKUP,
    audited_result,
    labelled_result,
    nested_result,
    plain_result,
    synthetic_record,
)


def test_search_tells_a_nodes_story(show):
    result = labelled_result()
    page, node = show(result), f"n100{MARKUP}"
    page.fill("#search", "N100")
    page.press("#search", "Enter")
    story = result.explain(node)
    assert page.text_content("#story h3") == node
    assert f"Predicted label: {story.node['label']}," in page.text_content("#story")
    shown = page.locator("#story .bar > span").first.text_content().removesuffix("%")
    assert int(shown) == pytest.approx(100 * story.probabilities.iloc[0], abs=0.6)
    listed = page.locator("#story .neighbours .chip").all_text_contents()
    assert listed == list(story.neighbours["id"][:8])
    similar = page.locator("#story .similar .chip").all_text_contents()
    assert len(similar) == 8
    assert set(similar) <= set(story.similar["id"])

    page.click("#story .similar .chip")
    assert page.text_content("#story h3") == similar[0]
    assert page.evaluate("document.activeElement.matches('#story h3')")
    page.fill("#search", "nobody")
    assert page.text_content("#matches") == "No such node."
    assert not page.locator("#story h3").count()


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
    assert float(column(page, "Confidence")[0]) == pytest.approx(
        nodes["confidence"].min(), abs=0.01
    )
    page.click("#queue th [name=Node]")
    page.click("#next-page")
    assert column(page, "Node") == list(nodes["id"][15:30])
    page.click("#queue th [name=Node]")
    assert column(page, "Node")[0] == "n239"
    page.select_option("#within", label="2")
    assert set(column(page, "Cluster")) == {"2"}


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
    assert column(page, "Node") == ["newcomer"]
    page.select_option("#list", "Most like fraud")
    assert not {"0", "3"} & set(column(page, "Node"))
    assert len(column(page, "Node")) == 15


@pytest.mark.parametrize("name", ["three nodes", "isolated nodes", "star, with features"])
def test_awkward_graphs(show, name):
    page = show(nodesure.fit(AWKWARD[name]))
    last = AWKWARD[name].ids[-1]
    page.fill("#search", last)
    assert page.text_content("#story h3") == last


@pytest.mark.parametrize("options", [{"method": "vgcl"}, {"method": "vgecle", "clusters": 3}, {}])
def test_each_method_on_random_edges(show, options):
    graph = planted_graph(n_nodes=90, inside=0)[0]
    result = nodesure.fit(graph, **options)
    page = show(result)
    page.fill("#search", "5")
    assert f"Cluster {result.nodes['cluster'][5]}, with" in page.text_content("#story")


def test_a_nodes_path_and_the_levels(show):
    result = nested_result()
    page, n_levels = show(result), len(result.summary["levels"])
    page.fill("#search", "7")
    path = page.locator("#story .path td:nth-child(2)").all_text_contents()
    assert path == [str(name) for name in result.explain(7).path["cluster"]]
    assert f"Sure down to level {result.nodes['sure_level'][7]} of" in page.text_content("#story")
    assert page.locator(".level").count() == n_levels
    page.click(".level.shown summary b")
    assert page.locator(".level.shown td:nth-child(3)").all_inner_texts() == ["30"] * 4
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize("clusters", [None, 4])
def test_nodes_that_cannot_be_placed(show, clusters):
    page = show(nested_result(clusters))
    page.fill("#search", "121")
    assert "It cannot be placed." in page.text_content("#story")
    page.select_option("#list", "Unknown")
    assert (column(page, "Node"), column(page, "Cluster")) == (["120", "121"], ["none", "none"])


def test_an_audit_says_which_borders_are_real(show):
    page = show(audited_result())
    assert page.locator("#hiding p").first.text_content() == "both holds 2 groups"
    assert page.locator("#alike p").all_text_contents() == ["left has no real border with right"]
    page.fill("#search", "70")
    assert MARKUP in page.text_content("#story .path")


def test_a_sample_says_so(show):
    record = synthetic_record(50_000, 1_000)
    page = show(record)
    assert "20,000 of the 50,000 nodes" in page.text_content("#sampled")
    assert "largest 200 of 1,000 clusters" in page.text_content("#clusters")
    assert float(column(page, "Confidence")[0]) == pytest.approx(
        record.nodes["confidence"].min(), abs=0.01
    )
    page.click(".card .chip")
    assert page.text_content("#story h3") == "0"
    page.fill("#search", "nobody")
    assert "nodesure explain" in page.text_content("#matches")


def test_names_types_direction_and_links_are_shown(show):
    page = show(people())
    page.fill("#search", "ed")
    assert page.text_content("#story h3") == "Ed"
    page.fill("#search", "zoe")
    assert page.locator("#matches .chip").all_text_contents() == ["Zoë 2", "Zoë 3"]
    page.fill("#search", "Alfred")
    story = page.text_content("#story")
    for words in (
        "id 0 · person · batch a",
        "with confidence 0.63.",  # of 0.6346
        "Its given label, bad, may be wrong: without it, good gets 93%.",
        "Negative out: 1Ed 1",
        "Zoë 2 40% shared neighbours",
    ):
        assert words in story
    similar = page.locator("#story .similar .chip").evaluate_all("all => all.map(one => one.title)")
    assert len(similar) == 8 and all(title.endswith("person") for title in similar)
    page.click("#story >> text=Novelty")
    assert page.is_visible("#term-novelty")
    page.fill("#search", "4")
    assert "label set is empty" in page.text_content("#story")


def test_a_hubs_neighbours_are_all_counted_and_listed(show):
    record = synthetic_record(60, 12)
    star = graph_of(60, [0] * 59, range(1, 60))
    page = show(replace(record, graph=star))
    page.fill("#search", "0")
    for kind in ("heard", "neighbours"):
        page.click(f"#story .{kind} .more")
    counts = page.locator("#story .heard .bar > span").all_text_contents()
    assert (len(counts), sum(map(int, counts))) == (12, 59)
    assert page.locator("#story .neighbours .chip").count() == 59


def test_a_cluster_opens_into_its_parts_and_takes_a_name(show):
    record = synthetic_record(200, 4)
    page, sizes = show(record), record.clusters["size"]
    page.select_option("#colour", "cluster")
    page.click(".level .band > span >> nth=0")
    assert page.locator("#story .parts .bar > span").all_text_contents() == [*map(str, sizes[:2])]
    assert page.locator("#legend .chip").all_text_contents() == ["0", "1"]
    page.click("#story .parts .chip >> nth=1")
    page.fill("#cluster-name", MARKUP)
    page.reload()
    assert page.text_content("#story h3") == f"Cluster 1 · {MARKUP}"
    page.select_option("#order", "by name")
    assert page.locator(".card h3").all_text_contents()[0] == f"Cluster 1 · {MARKUP}"
    page.click("text=List them")
    assert page.text_content("#range").endswith(f"of {sizes[1]}")


def test_two_fingers_zoom(show):
    page = show(plain_result())
    page.locator("canvas").scroll_into_view_if_needed()
    box, touch = page.locator("canvas").bounding_box(), page.context.new_cdp_session(page)
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    width = """async () => {
        for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
        const canvas = document.querySelector("canvas");
        const strip = new OffscreenCanvas(canvas.width, 1).getContext("2d");
        for (let y = 0; y < canvas.height; y += 5) strip.drawImage(canvas, 0, -y);
        const { data } = strip.getImageData(0, 0, canvas.width, 1);
        return (data.findLastIndex(Boolean) - data.findIndex(Boolean)) / 4;
    }"""
    before = page.evaluate(width)
    for kind, gap in [("touchStart", 120), ("touchMove", 90), ("touchMove", 60)]:
        points = [{"x": x, "y": y + side * gap} for side in (-1, 1)]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    assert page.evaluate(width) == pytest.approx(before / 2, rel=0.1)
