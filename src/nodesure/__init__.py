"""An embedding, a cluster and a measure of trust for every node of a graph."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nodesure import tl
    from nodesure.api import audit, fit, load
    from nodesure.errors import InputError, NodesureError, TrainingError
    from nodesure.estimators import VGCL, VGECLE, NodeSure
    from nodesure.graph import Graph
    from nodesure.progress import Progress
    from nodesure.reading.datasets import load_dataset
    from nodesure.reading.read import read_graph
    from nodesure.result import Result

# Imported on first use, so that the command line starts without torch.
_HOMES = {
    "audit": "api",
    "fit": "api",
    "load": "api",
    "InputError": "errors",
    "NodesureError": "errors",
    "TrainingError": "errors",
    "NodeSure": "estimators",
    "VGCL": "estimators",
    "VGECLE": "estimators",
    "Graph": "graph",
    "load_dataset": "reading.datasets",
    "read_graph": "reading.read",
    "Progress": "progress",
    "Result": "result",
}

__all__ = [
    "VGCL",
    "VGECLE",
    "Graph",
    "InputError",
    "NodeSure",
    "NodesureError",
    "Progress",
    "Result",
    "TrainingError",
    "audit",
    "fit",
    "load",
    "load_dataset",
    "read_graph",
    "tl",
]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name == "tl":
        return import_module(f"{__name__}.tl")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
