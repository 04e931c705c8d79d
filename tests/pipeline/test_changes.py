from dataclasses import replace

import pandas as pd

from nodesure.pipeline.changes import with_changes
from tests.results import synthetic_record


def test_every_node_and_cluster_is_accounted_for():
    def record(ids, clusters):
        whole = synthetic_record(len(ids), 2)
        graph = replace(whole.graph, ids=pd.Series(list(ids), dtype=object).to_numpy())
        nodes = whole.nodes.assign(id=graph.ids, cluster=clusters)
        return replace(whole, graph=graph, nodes=nodes, summary={"match": {}})

    earlier, now = record("abcde", [0, 0, 0, 1, 2]), record("abcdxy", [0, 0, 1, 1, 1, 3])
    found = with_changes(now, earlier, earlier.graph.rows_of(now.graph.ids))
    assert found.nodes["new"].tolist() == [False] * 4 + [True] * 2
    assert found.nodes["earlier_cluster"].tolist() == [0, 0, 0, 1, pd.NA, pd.NA]
    match = found.summary["match"]
    assert [match[f"{kind}_nodes"] for kind in ("new", "moved", "gone")] == [2, 1, 1]
    assert match["gone_ids"] == ["e"]
    assert [list(row.values()) for row in match["growth"]] == [
        [0, 3, 0, 0, 1, 0, 2],
        [1, 1, 1, 1, 0, 0, 3],
        [2, 1, 0, 0, 0, 1, 0],
        [3, 0, 1, 0, 0, 0, 1],
    ]
