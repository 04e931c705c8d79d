"""A node by its id or its name."""

import numpy as np
import pandas as pd

from nodesure.errors import InputError
from nodesure.record import Record
from nodesure.wording import counted, listed, quoted


def row_of(record: Record, node: object) -> int:
    """An id comes before a name, and a name as it is written before one in another case."""
    ids, text = record.graph.ids, str(node)
    if len(rows := np.flatnonzero(ids == text)):
        return int(rows[0])
    names = pd.Series(record.graph.names, dtype="string")
    folded = names.str.casefold()
    for is_meant in (names == text, folded == text.casefold()):
        if len(rows := np.flatnonzero(is_meant.fillna(False))) == 1:
            return int(rows[0])
        if len(rows):
            raise InputError(
                f"{counted(len(rows), 'node')} are named {quoted(text)}. Give the id of one: "
                f"{listed(list(ids[rows]))}."
            )
    near = names[folded.str.contains(text.casefold(), regex=False, na=False)].tolist()
    hint = f"Names that hold it: {listed(near)}."
    if not near:
        hint = f"Ids are exact text, such as {quoted(ids[0])}; nodes.csv lists them."
    raise InputError(f"There is no node {quoted(text)}. {hint}")
