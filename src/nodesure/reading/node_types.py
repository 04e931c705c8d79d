"""Types of node that no option names: from a table for each, and from the edges."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nodesure.arrays import Texts, membership, with_values
from nodesure.errors import InputError
from nodesure.graph import Graph
from nodesure.reading.ids import find_rows
from nodesure.reading.raw import NodeRows, RawGraph
from nodesure.reading.tables.vocabulary import side_name
from nodesure.wording import listed

LEAST_MISSING_EDGES = 7  # chance leaves out so many expected edges once in a thousand graphs


def with_types(
    parts: list[NodeRows], titles: list[str], raw: RawGraph, by_type: bool
) -> list[NodeRows]:
    """Tables that share no node hold a type each. With equal columns they may be parts of one."""
    if "types" in raw.tags:
        return [_with_its_sides_type(part, raw) for part in parts]
    ids = pa.concat_arrays([part.ids for part in parts])
    if not by_type and not (len(set(titles)) == len(parts) > 1 and len(pc.unique(ids)) == len(ids)):
        return parts
    differ = len({frozenset(_column_names(part)) for part in parts}) > 1
    have_own = all("proposed_types" in part.tags for part in parts)
    key = "types" if by_type or (differ and not have_own) else "proposed_types"
    return [_tagged(part, key, title) for part, title in zip(parts, titles, strict=True)]


def _tagged(part: NodeRows, key: str, value: str) -> NodeRows:
    return replace(part, tags={key: np.full(len(part.ids), value, dtype=object)} | part.tags)


def _column_names(part: NodeRows) -> tuple[str, ...]:
    return (*(part.feature_names or ()), *(() if part.table is None else part.table.columns))


def _with_its_sides_type(part: NodeRows, raw: RawGraph) -> NodeRows:
    """So that a node without edges has the type of the others in its table."""
    rows = find_rows(part.ids, raw.ids)
    types = set(raw.tags["types"][rows[rows >= 0]])
    return _tagged(part, "types", types.pop()) if len(types) == 1 else part


def side_of(rows: NodeRows, sides: dict[str, pa.Array], title: str, place: int | None) -> str:
    """The type that a table's id column or file is named after, else the one with the same ids."""
    ids = rows.ids
    for name in (rows.key, title):
        for side in sides:
            if side_name(name).removesuffix("s") == side_name(side).removesuffix("s"):
                return side
    shared = {side: pc.sum(pc.is_in(own, ids)).as_py() or 0 for side, own in sides.items()}
    likeness = {side: n / (len(ids) + len(sides[side]) - n) for side, n in shared.items()}
    alike = [side for side in sides if likeness[side] >= 0.9 * max(likeness.values())]
    if len(alike) == 1:
        return alike[0]
    if place is not None and place < len(sides):
        return list(sides)[place]
    raise InputError(
        f"The ids in {title} fit any of {listed(alike)}. Give its id column that name, or give a "
        "table for each, in this order."
    )


def edges_confirm(graph: Graph, kinds: Texts) -> bool:
    """Unlike groups or categories, some type has no edge within it, and not by chance."""
    codes, distinct = pd.factorize(kinds)
    members = membership(codes, len(distinct))
    links = members.T @ with_values(graph.adjacency, np.ones(graph.adjacency.nnz)) @ members
    if not links.nnz:
        return False
    is_apart, expected = links.diagonal() == 0, links.sum(axis=1) ** 2 / (2 * links.sum())
    return bool(is_apart.all() or expected[is_apart].sum() > LEAST_MISSING_EDGES)
