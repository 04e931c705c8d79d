"""Knowing other libraries' objects without importing them."""

from typing import Any

import scipy.sparse as sp


def library_of(source: object) -> str | None:
    modules = {base.__module__.partition(".")[0] for base in type(source).__mro__}
    return next(iter(modules & {"networkx", "igraph", "torch_geometric", "anndata", "torch"}), None)


def as_array(values: Any) -> Any:
    """A tensor as a NumPy array or SciPy matrix; anything else as it is."""
    if library_of(values) != "torch":
        return values
    tensor = values.detach().cpu()
    tensor = tensor.double() if tensor.is_floating_point() else tensor
    if "sparse" not in str(tensor.layout):
        return tensor.numpy()
    entries = tensor.to_sparse_coo().coalesce()
    return sp.coo_array((entries.values().numpy(), entries.indices().numpy()), tuple(tensor.shape))
