"""A record as one HTML file that needs no network, and as a notebook's output."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from nodesure.record import Record
from nodesure.report.cards import closest_pairs, cluster_cards, link_grid
from nodesure.report.curves import curves
from nodesure.report.links import cluster_links, cluster_places
from nodesure.report.overview import overview, percent
from nodesure.report.palette import STATUS_COLOURS, distinct_colours
from nodesure.report.payload import node_payload
from nodesure.report.sample import MOST_NODES, shown_rows
from nodesure.report.tree import alike_clusters, hiding_clusters, tree_levels
from nodesure.wording import counted

MOST_BYTES = 14_000_000


def render_page(record: Record) -> bytes:
    places = cluster_places(record)
    links = cluster_links(record, places)
    cards, labels = cluster_cards(record, links), record.summary.get("labels", {})
    named = [node for card in cards for node in card["typical_nodes"]]
    named += [suspect["id"] for suspect in labels.get("suspect", ())]
    context = {
        "overview": overview(record),
        "summary": record.summary,
        "labels": labels,
        "names": record.clusters["cluster"].tolist(),
        "colours": distinct_colours(len(record.clusters)),
        "status_colours": STATUS_COLOURS,
        "n_unplaced": int((places < 0).sum()),
        "levels": tree_levels(record),
        "hiding": hiding_clusters(record),
        "alike": alike_clusters(record),
        "is_audited": record.summary["command"] == "audit" and "parts" in record.clusters,
        "cards": cards,
        "grid": link_grid(record, links),
        "pairs": closest_pairs(links),
        "curves": curves(record.summary),
    }
    template, most = _templates().get_template("page.html.j2"), MOST_NODES
    while True:  # only very long ids need a second pass
        rows = shown_rows(record, most, named)
        data = node_payload(record, rows, places, links)
        page = template.render(context, data=data, n_shown=len(rows)).encode()
        if len(page) <= MOST_BYTES or len(rows) == 1:
            return page
        most = len(rows) // 2


def render_for_notebook(record: Record) -> str:
    template = _templates().get_template("notebook.html.j2")
    return template.render(overview=overview(record), clusters=record.clusters)


@cache
def _templates() -> Environment:
    loader = PackageLoader(__package__, "assets")
    templates = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    templates.filters |= {"percent": percent, "counted": counted, "number": "{:,}".format}
    templates.globals["asset"] = lambda name: Markup(loader.get_source(templates, name)[0])
    return templates
