"""A record as one HTML file that needs no network, and as a notebook's output."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from nodesure.record import Record
from nodesure.report.attention import better_places
from nodesure.report.cards import closest_pairs, cluster_cards, link_grid
from nodesure.report.curves import curves
from nodesure.report.cuts import confidence_cuts
from nodesure.report.links import cluster_links, cluster_places, links_by_kind
from nodesure.report.overview import overview, percent
from nodesure.report.palette import STATUS_COLOURS
from nodesure.report.payload import node_payload, run_payload
from nodesure.report.sample import MOST_NODES, shown_rows
from nodesure.report.tree import (
    alike_clusters,
    branches,
    first_shown,
    hiding_clusters,
    tree_levels,
)
from nodesure.report.warnings import linked_warnings, page_warnings
from nodesure.wording import counted

MOST_BYTES = 14_000_000


def render_page(record: Record) -> bytes:
    places, better, tree = cluster_places(record), better_places(record), branches(record)
    links, cuts = cluster_links(record, places), confidence_cuts(record)
    cards, labels = cluster_cards(record, links), record.summary.get("labels", {})
    suspects = [suspect["id"] for suspect in labels.get("suspect", ())]
    named = [node for card in cards for node in card["typical_nodes"]] + suspects
    context = {
        "overview": overview(record),
        "warnings": linked_warnings(record),
        "summary": record.summary,
        "labels": labels,
        "suspect_names": _names(record, suspects),
        "cuts": cuts,
        "names": record.clusters["cluster"].tolist(),
        "tree": tree[["cluster", "colour"]].to_dict(orient="list"),
        "first": first_shown(record),
        "status_colours": STATUS_COLOURS,
        "n_unplaced": int((places < 0).sum()),
        "n_misplaced": int((better >= 0).sum()),
        "levels": tree_levels(record, tree),
        "hiding": hiding_clusters(record),
        "alike": alike_clusters(record),
        "is_audited": record.summary["command"] == "audit" and "parts" in record.clusters,
        "cards": cards,
        "grids": {
            kind: link_grid(record, each)
            for kind, each in links_by_kind(record, places, links).items()
        },
        "pairs": closest_pairs(links),
        "curves": curves(record.summary),
    }
    run = run_payload(record, tree) | {"cuts": cuts}
    template, most = _templates().get_template("page.html.j2"), MOST_NODES
    while True:  # only very long ids or names need a second pass
        rows = shown_rows(record, most, named, better)
        data = run | node_payload(record, rows, most, places, links, better)
        page = template.render(context, data=data, n_shown=len(rows)).encode()
        if len(page) <= MOST_BYTES or most == 1:
            return page
        most //= 2


def render_for_notebook(record: Record) -> str:
    template = _templates().get_template("notebook.html.j2")
    warnings = page_warnings(record)
    return template.render(overview=overview(record), warnings=warnings, clusters=record.clusters)


def _names(record: Record, ids: list[str]) -> dict[str, str]:
    if "name" not in record.nodes:
        return {}
    return dict(record.nodes.loc[record.nodes["id"].isin(ids), ["id", "name"]].dropna().to_numpy())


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
