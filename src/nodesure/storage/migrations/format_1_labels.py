"""Format 1's classifier as format 2's."""

from collections.abc import Callable

import numpy as np

from nodesure.storage.migrations.saved import Saved


def _classifier(saved: Saved) -> Saved:
    """One model with one cut is one fold that hides no label, and a group of all with one score."""
    fields = dict(saved.fields)
    experts = Saved("Experts", {name: fields.pop(name) for name in ("linear", "kernel", "blend")})
    group = {
        "classes": np.arange(len(fields["classes"])),
        "scores": [np.array([fields.pop("least_in_set")], np.float32)],
        "least_rank": 1,
    }
    fields |= {
        "whole": experts,
        "folds": [experts],
        "fold_ids": [np.array([], object)],
        "groups": [Saved("Group", group)],
    }
    return Saved(saved.kind, fields)


RULES: dict[str, Callable[[Saved], Saved]] = {"Classifier": _classifier}
