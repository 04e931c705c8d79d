"""Format 1's flat clustering becomes a tree of one level."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nodesure.storage.migrations.saved import Saved

# The constants that format 1 had in its code, and that a transform still reads.
_RECIPE = {
    "damps_weights": False,
    "base_precision": 4.0,
    "weight_power": 0.7,
    "dispersion_noise": 0.03,
    "dispersion_misfit": 0.05,
    "triangle_misfit": 0.01,
    "least_sweeps": 3,
    "faint_sweeps": 180,
    "lost_share": 0.1,
    "usual_deviations": 3.0,
    "most_lean": 0.45,
    "sure_confidence": 0.85,
    "least_closeness": 0.2,
    "own_share": 0.85,
    "unshared_bonus": 8.0,
    "company_share": 1.0,
    "code_share": 0.5,
}


def _hierarchy(clustering: Saved, has_structure: bool, width: int | None = None) -> Saved:
    """The latent space is cut to `width`, since it no longer has the encoder's columns."""
    components, blocks, evidence, leads = (
        clustering.fields[name] for name in ("components", "blocks", "evidence", "leads")
    )
    means, sizes = components.fields["means"], components.fields["sizes"]
    between = np.full(len(sizes), blocks.fields["between"], np.float32)
    main = {
        "parents": np.zeros(len(sizes), np.int64),
        "components": Saved("Components", {"means": means[:, :width].copy(), "sizes": sizes}),
        "block_model": Saved("BlockModel", blocks.fields | {"between": between, "noise": 1.0}),
        "discriminant": evidence and Saved("Discriminant", evidence.fields),
        "leads": leads,
    }
    fields: dict[str, Any] = dict.fromkeys(("finest", "pieces", "tree", "draws"))
    fields |= dict.fromkeys(("leaves", "same_as"), np.arange(len(sizes)))
    fields |= {"has_structure": has_structure, "is_exact": True, "least_size": 1}
    return Saved("Hierarchy", fields | {"main": Saved("Partition", main)})


def _joined(saved: Saved) -> Saved:
    embedder = saved.fields["embedder"].fields
    inputs = embedder["inputs"].fields
    directions, focus, survey = inputs["directions"], inputs["focus"], inputs["survey"].fields
    n_first = 0 if directions is None else directions.shape[1]
    sources = (directions, focus[:n_first]), (inputs["structure"], focus[n_first:])
    parts = {"encoder": embedder["encoder"], "unshared": embedder["unshared"]}
    fields = {
        "reduction": saved.fields["reduction"],
        "signals": [
            Saved("Signal", {"source": source, "focus": weights, "reach": inputs["reach"]})
            for source, weights in sources
            if source is not None
        ],
        "hierarchy": _hierarchy(saved.fields["clustering"], survey["has_structure"], len(focus)),
        "embedder": Saved("Embedder", parts | {"codes": saved.fields["codes"]}),
        "evidence": survey["evidence"],
    }
    return Saved("Default", fields)


def _published(saved: Saved) -> Saved:
    fields = dict(saved.fields)
    fields["hierarchy"] = _hierarchy(fields.pop("clustering"), has_structure=True)
    if saved.kind == "Variational":
        fields["occupied"] = fields["hierarchy"].fields["leaves"]
    return Saved(saved.kind, fields)


def _model(saved: Saved) -> Saved:
    fields = dict(saved.fields)
    names = fields.pop("names")
    levels = {"groups": [np.arange(len(names))], "names": [names], "shown": 0}
    return Saved(saved.kind, fields | {"levels": Saved("Levels", levels)})


RULES: dict[str, Callable[[Saved], Saved]] = {
    "Recipe": lambda saved: Saved(saved.kind, _RECIPE),
    "Joined": _joined,
    "Contrastive": _published,
    "Variational": _published,
    "Model": _model,
}
