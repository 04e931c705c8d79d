"""The same fit at another grain."""

from dataclasses import replace
from numbers import Integral

import numpy as np

from nodesure.errors import InputError
from nodesure.labels.labelling import with_label_tallies
from nodesure.pipeline import numbering
from nodesure.pipeline.model import Model
from nodesure.record import Placement, Record
from nodesure.tabulation import summary
from nodesure.tabulation.levels import Levels
from nodesure.tabulation.tables import tabulated
from nodesure.tabulation.warnings import result_warnings


def cut(record: Record, model: Model, level: int | None, count: int | None) -> tuple[Record, Model]:
    """Show the `level` with this number, from 1, or one of `count` clusters."""
    if (level is None) == (count is None):
        raise InputError("Give either --level or --clusters.")
    hierarchy, placement, recipe = model.method.hierarchy, record.placement, model.settings.recipe
    if hierarchy.tree is None or placement is None:
        raise InputError("This result was saved before there were levels. Fit it again to cut it.")
    if count is None:
        shown = _within("--level", level, len(model.levels.names)) - 1
        levels = replace(model.levels, shown=shown)
    else:
        count = _within("--clusters", count, len(hierarchy.leaves), " For more, fit again.")
        levels = _with_count(model, placement, count)
    columns = model.columns.transform(record.graph) if model.columns else None
    tables = tabulated(record.graph, columns, hierarchy, placement, levels, recipe)
    nodes = record.nodes.assign(**tables.nodes.drop(columns=["id", "novelty"]))
    account = record.summary | summary.of_level(tables, levels)
    warnings = result_warnings(hierarchy, placement, count, tables.clusters)
    account |= {"command": "cut", "warnings": [*(columns.notices if columns else ()), *warnings]}
    account.pop("match", None)  # it was about the level that was shown
    nodes = nodes.drop(columns="earlier_cluster", errors="ignore")
    record = replace(record, summary=account, **tables._replace(nodes=nodes)._asdict())
    return with_label_tallies(record) if "given_label" in nodes else record, replace(
        model, levels=levels
    )


def _with_count(model: Model, placement: Placement, count: int) -> Levels:
    """A level that was there before keeps its names."""
    before, counts = model.levels, [len(names) for names in model.levels.names]
    if count in counts:
        return replace(before, shown=counts.index(count))
    groups, shown = model.method.hierarchy.levels(model.settings, count)
    known = {
        at: names
        for at, new in enumerate(groups)
        for old, names in zip(before.groups, before.names, strict=True)
        if np.array_equal(old, new)
    }
    return numbering.named(groups, shown, placement.pieces, known)


def _within(option: str, value: object, most: int, hint: str = "") -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not 1 <= int(value) <= most:
        raise InputError(
            f"{option} must be a whole number from 1 to {most:,}, not {value!r}.{hint}"
        )
    return int(value)
