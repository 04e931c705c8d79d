"""Format 1's result folder had no levels."""

from typing import Any

import pandas as pd


def as_one_level(
    nodes: pd.DataFrame, clusters: pd.DataFrame, summary: dict[str, Any]
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, Any]]:
    """The table of levels, the tree, and the summary that names them."""
    levels = nodes[["id", "cluster", "confidence"]]
    tree = clusters.drop(columns="given_labels", errors="ignore")
    tree.insert(0, "level", 1)
    tree.insert(2, "parent", pd.Series(index=tree.index, dtype="Int64"))
    return (
        levels.set_axis(["id", "cluster_1", "confidence_1"], axis=1),
        tree,
        summary | {"level": 1, "levels": [len(clusters)]},
    )
