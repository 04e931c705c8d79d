"""Format 1's trained encoder, at the means of its weights, has the form of a predicted company.

So its embeddings stay in the space that its classifier was fitted in.
"""

from collections.abc import Callable

import numpy as np

from nodesure.storage.migrations.saved import Saved


def _default(saved: Saved) -> Saved:
    reduction, signals = saved.fields["reduction"], saved.fields["signals"]
    old = saved.fields["embedder"].fields
    encoder, unshared, codes = old["encoder"].fields, old["unshared"], old["codes"]
    sources = [signal.fields["source"] for signal in signals]
    n_signal = sum(
        (each.fields["rows"] if isinstance(each, Saved) else each).shape[1] for each in sources
    )
    n_own = min(reduction.fields["directions"].shape[1] if reduction else n_signal, 256)
    n_own = n_own if unshared is None else len(unshared)
    n_part = min(112, (480 - n_own) // 2)
    spreads = not isinstance(sources[-1], Saved) and signals[0].fields["reach"] > 0
    layout = {
        "own_width": n_own,
        "part_width": n_part,
        "unshared": unshared,
        "spreads_features": spreads,
        "codes": codes,
    }
    weights, readout = encoder["weights"]["layer.mean"], encoder["readout"][:, :n_part].copy()
    company = {
        "weights": weights * np.float32((len(weights) / 2) ** 0.5),
        "offsets": encoder["weights"]["layer.bias"],
        "centre": encoder["centre"],
        "readout": readout,
    }
    n_before = n_own + min(n_own if spreads else n_signal, n_part) + readout.shape[1]
    # It has no draws. Its one classifier reads the clusters from the last columns.
    classifiers = {
        "weights": np.pad(codes.T, ((n_before, 0), (0, 0)))[:, None],
        "offsets": np.zeros((1, len(codes)), np.float32),
    }
    parts = {
        "roles": Saved("StandardRoles", {"moments": {}}),
        "layout": Saved("Layout", layout),
        "company": Saved("PredictedCompany", company),
        "classifiers": Saved("Classifiers", classifiers),
    }
    return Saved(saved.kind, saved.fields | {"embedder": Saved("Embedder", parts)})


RULES: dict[str, Callable[[Saved], Saved]] = {"Default": _default}
