"""The page's warnings, with links to the clusters, nodes and lists that they speak of."""

import re
from typing import NamedTuple

from nodesure.record import SURE, UNSTABLE, Record
from nodesure.report.overview import percent
from nodesure.wording import counted, listed, quoted

FEW_SURE = 0.5
DOMINANT = 0.9  # of the nodes, in one cluster
UNSTABLE_REASON = "its cluster is unstable"
# A warning with these words leads to this list of the review queue.
LISTS = {
    "may be wrong": "suspect",
    "new community": "new",
    "to place": "unknown",
    "in doubt": "unstable",
    "not sure": "doubt",
}
QUOTED = re.compile(r"""((?<!\w)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")


class Words(NamedTuple):
    text: str
    kind: str | None = None  # `cluster`, `node`, `class` or `list`
    target: int | str | None = None  # a cluster's place, or else an id or a name


def page_warnings(record: Record) -> list[str]:
    summary, clusters = record.summary, record.clusters
    warnings = [*summary["warnings"], *summary.get("labels", {}).get("warnings", ())]
    if summary["structure_found"] and summary["status"][SURE] < FEW_SURE * summary["nodes"]:
        warnings.append("Most nodes are not sure: read the clusters as tendencies, not as facts.")
    if len(clusters) > 1 and (share := clusters["size"].max() / summary["nodes"]) > DOMINANT:
        warnings.append(f"One cluster holds {percent(share)} of the nodes.")
    # The result warns of instability only if a whole cluster is unstable.
    shaky = record.nodes["cluster"][record.nodes["reason"] == UNSTABLE_REASON]
    if len(shaky) and (clusters["stability"][clusters["size"] > 0] >= UNSTABLE).all():
        names = shaky.value_counts().index.tolist()
        warnings.append(
            f"Other fits often split or join {counted(len(names), 'cluster')}, which leaves "
            f"{counted(len(shaky), 'node')} in doubt: {listed(names)}."
        )
    return warnings


def linked_warnings(record: Record) -> list[list[Words]]:
    labels = record.summary.get("labels", {})
    # A name may be that of a cluster, a node and a class at once: the warning's words decide.
    targets = {
        "may be wrong": [
            Words(each["id"], "node", each["id"]) for each in labels.get("suspect", ())
        ],
        "label": [Words(name, "class", name) for name in labels.get("classes", ())],
        "cluster": [
            Words(str(name), "cluster", place)
            for place, name in enumerate(record.clusters["cluster"])
        ],
    }

    def linked(warning: str) -> list[Words]:
        pieces = QUOTED.split(warning)
        prose = " ".join(pieces[::2])
        named = next((found for words, found in targets.items() if words in prose), [])
        by_text = {quoted(each.text): each for each in named}
        lists = [Words("", "list", name) for words, name in LISTS.items() if words in prose]
        return [by_text.get(piece, Words(piece)) for piece in pieces] + lists[:1]

    return [linked(warning) for warning in page_warnings(record)]
