"""Saved state of an earlier format version, rewritten as today's."""

from collections.abc import Callable, Mapping
from typing import Any

from nodesure.storage.migrations import (
    format_1_clusters,
    format_1_embedding,
    format_1_labels,
    format_1_nodes,
)
from nodesure.storage.migrations.saved import Saved

FORMAT_VERSION = 2
Rules = Mapping[str, Callable[[Saved], Saved]]
# For each earlier version: by class name, what turns an instance into the next version's.
STEPS: dict[int, tuple[Rules, ...]] = {
    1: (
        format_1_labels.RULES,
        format_1_nodes.RULES,
        format_1_clusters.RULES,
        format_1_embedding.RULES,
    )
}


def migrated(state: Any, version: int) -> Any:
    for earlier in range(version, FORMAT_VERSION):
        for rules in STEPS[earlier]:
            state = _rewritten(state, rules)
    return state


def _rewritten(value: Any, rules: Rules) -> Any:
    """Parts first, so that a rule finds its fields in the newer form."""
    if isinstance(value, list):
        return [_rewritten(item, rules) for item in value]
    if isinstance(value, dict):
        return {key: _rewritten(item, rules) for key, item in value.items()}
    if not isinstance(value, Saved):
        return value
    saved = Saved(value.kind, _rewritten(value.fields, rules))
    return rules[saved.kind](saved) if saved.kind in rules else saved
