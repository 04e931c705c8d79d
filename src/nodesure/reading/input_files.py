"""The files behind a job's arguments, so that its output never overwrites them."""

import os
from collections.abc import Mapping
from pathlib import Path


def input_files(graph: object, nodes: object = None, *tables: object) -> tuple[Path, ...]:
    """Arguments that are objects in memory have no file."""
    nodes = list(nodes.values()) if isinstance(nodes, Mapping) else nodes
    sources = (graph, *(nodes if isinstance(nodes, list | tuple) else [nodes]), *tables)
    names = (os.path.expanduser(each) for each in sources if isinstance(each, str | os.PathLike))  # noqa: PTH111
    # A folder stands for the graph that is saved in it.
    paths = (Path(name, "graph.npz") if os.path.isdir(name) else Path(name) for name in names)  # noqa: PTH112
    return tuple(path.absolute() for path in paths)
