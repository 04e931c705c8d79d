"""Pajek networks and projects: edges, arcs, lists and matrices, with one mode or two."""

import re
from collections.abc import Iterator

import numpy as np

from nodesure.errors import InputError
from nodesure.reading.formats.attributed import Edge, attributed_graph
from nodesure.reading.limits import check_declared_nodes
from nodesure.reading.options import Log, ReadOptions
from nodesure.reading.raw import RawGraph
from nodesure.reading.tables.cells import is_number
from nodesure.wording import quoted

_TOKEN = re.compile(r'"([^"]*)"|(\S+)')
_EDGE_SECTIONS = ("edges", "arcs", "edgeslist", "arcslist", "matrix")


def read_pajek(name: str, text: bytes, options: ReadOptions, log: Log) -> RawGraph:
    nodes: dict[int, dict[str, str]] = {}
    edges: list[Edge] = []
    is_arc: list[bool] = []
    section, n_first_mode, n_cells = "", 0, 0
    for line, tokens in _statements(text):
        try:
            if tokens[0].startswith("*"):
                section, n_cells = tokens[0][1:].lower(), 0
                if nodes and section in ("network", "vertices"):
                    log.note(f"Read only the first network in {name}.")
                    break
                if section == "vertices":
                    check_declared_nodes(name, int(tokens[1]), text.count(b"\n"))
                    nodes = {node: {} for node in range(1, int(tokens[1]) + 1)}
                    n_first_mode = int(tokens[2]) if tokens[2:] and tokens[2].isdecimal() else 0
            elif section == "vertices":
                if int(tokens[0]) == 0:  # some writers count from 0
                    nodes.popitem()
                nodes[int(tokens[0])] = {"label": tokens[1]} if tokens[1:] else {}
            elif section == "matrix":
                edges += _matrix_edges(tokens, n_cells, len(nodes), n_first_mode)
                n_cells += len(tokens)
            elif section in _EDGE_SECTIONS:
                edges += _listed_edges(tokens, section.endswith("list"))
        except (ValueError, LookupError, ZeroDivisionError) as error:
            if isinstance(error, InputError):
                raise
            raise InputError(
                f"{name}, line {line}: {quoted(' '.join(tokens))} does not belong under "
                f"*{section}. Pajek gives vertices by their numbers: correct the line."
            ) from error
        is_arc += [not section.startswith("edges")] * (len(edges) - len(is_arc))
    for node, attributes in nodes.items() if n_first_mode else ():
        attributes["type"] = "first mode" if node <= n_first_mode else "second mode"
    directed = np.array(is_arc) & (not n_first_mode)
    return attributed_graph(name, nodes, edges, options, log, "label", directed)


def _statements(text: bytes) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(text.splitlines(), start=1):
        statement = re.sub(r"^\*\s+", "*", line.decode().strip(" \t\x1a"))
        if statement and not statement.startswith(("%", "#", "/*")):
            yield number, [inner or bare for inner, bare in _TOKEN.findall(statement)]


def _listed_edges(tokens: list[str], is_list: bool) -> list[Edge]:
    if tokens[0].endswith(":"):  # the number of a relation
        tokens = tokens[1:]
    if is_list:
        return [(abs(int(tokens[0])), abs(int(target)), {}) for target in tokens[1:]]
    has_weight = len(tokens) > 2 and (is_number(tokens[2]) or tokens[2].lower() == "nan")
    return [(int(tokens[0]), int(tokens[1]), {"weight": tokens[2]} if has_weight else {})]


def _matrix_edges(tokens: list[str], start: int, n_nodes: int, n_first_mode: int) -> list[Edge]:
    """Rows may wrap over lines. With two modes, the columns are the second mode's nodes."""
    width = n_nodes - n_first_mode
    return [
        (cell // width + 1, cell % width + 1 + n_first_mode, {"weight": token})
        for cell, token in enumerate(tokens, start)
        if float(token)
    ]
