"""Tables of nodes and edges as GraphML, a column at a time: a library's tree takes gigabytes."""

from collections.abc import Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nodesure.errors import InputError
from nodesure.wording import quoted

ROWS_AT_ONCE = 2**16
_TYPES = {"b": "boolean", "i": "long", "u": "long", "f": "double"}
_NOT_XML = "[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
_ESCAPED = '&<>"\t\n\r'  # a parser would change raw white space in an attribute


def graphml(nodes: pd.DataFrame, edges: pd.DataFrame, is_directed: bool) -> Iterator[bytes]:
    """`nodes` has `id`, and `edges` has `source` and `target`. Other columns are attributes."""
    tables = {"node": (nodes, ["id"]), "edge": (edges, ["source", "target"])}
    lines = ['<?xml version="1.0" encoding="utf-8"?>']
    lines.append('<graphml xmlns="http://graphml.graphdrawing.org/xmlns">')
    for tag, (table, ends) in tables.items():
        for name, dtype in table.dtypes.drop(ends).items():
            facts = f'attr.name="{name}" attr.type="{_TYPES.get(dtype.kind, "string")}"'
            lines.append(f'<key id="{_key(tag, name)}" for="{tag}" {facts}/>')
    lines.append(f'<graph edgedefault="{"directed" if is_directed else "undirected"}">\n')
    yield "\n".join(lines).encode()
    for tag, (table, ends) in tables.items():
        for start in range(0, len(table), ROWS_AT_ONCE):
            yield _elements(tag, table.iloc[start : start + ROWS_AT_ONCE], ends)
    yield b"</graph>\n</graphml>\n"


def _key(tag: str, name: str) -> str:
    """Some programs name a column by its key, and only `type` can be of both nodes and edges."""
    return "edge_type" if (tag, name) == ("edge", "type") else name


def _elements(tag: str, table: pd.DataFrame, ends: list[str]) -> bytes:
    def between(before: str, name: str, after: str) -> pa.Array:
        """Nothing for a blank."""
        return pc.binary_join_element_wise(before, _text(table[name]), after, "").fill_null("")

    attributes = [between(f' {name}="', name, '"') for name in ends]
    data = [between(f'<data key="{_key(tag, x)}">', x, "</data>") for x in table.columns.drop(ends)]
    lines = pc.binary_join_element_wise(f"<{tag}", *attributes, ">", *data, f"</{tag}>\n", "")
    return "".join(lines.to_pylist()).encode()


def _text(column: pd.Series) -> pa.Array:
    text = pa.array(column, from_pandas=True).cast(pa.string())
    if column.dtype.kind in _TYPES:
        return text
    if pc.any(pc.match_substring_regex(text, f"{_NOT_XML}|[{_ESCAPED}]")).as_py():
        if len(bad := text.filter(pc.match_substring_regex(text, _NOT_XML))):
            raise InputError(f"GraphML cannot hold the control character in {quoted(str(bad[0]))}.")
        for character in _ESCAPED:
            text = pc.replace_substring(text, character, f"&#{ord(character)};")
    return text
