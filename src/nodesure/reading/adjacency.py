"""Listed edges as one symmetric matrix, by the stated rules."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import scipy.sparse as sp

from nodesure.errors import InputError
from nodesure.reading.options import Log
from nodesure.reading.raw import RawGraph
from nodesure.wording import counted, quoted

_CHUNK = 2**14  # edges at a time, so that the temporaries stay in the cache
_HEAVIEST = 2.0**100  # float32 holds weights from 1 / this to this, with room for their sums


def clean_adjacency(
    raw: RawGraph, rows: np.ndarray, n_nodes: int, adds_repeats: bool, log: Log
) -> sp.csr_array:
    """`rows` gives the final row of each of raw's nodes.

    Self-loops and zero weights are dropped. A direction that is listed again gets the sum of its
    weights, or else the largest. A pair gets the weight of its heavier direction, so listing
    every edge both ways never changes the graph.
    """
    sources, targets, weights = raw.sources, raw.targets, _checked_weights(raw, log)
    log.counts["listed_edges"] = len(sources)
    loops = sources == targets
    zeros = np.zeros_like(loops) if weights is None else (weights == 0) & ~loops
    n_loops, n_zeros = int(np.count_nonzero(loops)), int(np.count_nonzero(zeros))
    log.count("self_loops", n_loops, f"Dropped {counted(n_loops, 'self-loop')}.")
    log.count("zero_weights", n_zeros, f"Dropped {counted(n_zeros, 'edge')} of weight 0.")
    if not np.array_equal(rows, np.arange(len(rows))):
        rows = rows.astype(np.int32)
        sources, targets = rows[sources], rows[targets]
    if n_zeros:
        sources = np.where(zeros, targets, sources)  # as loops, to be dropped with them
    codes, values = (None, np.ones(1, np.float32)) if weights is None else pd.factorize(weights)
    bits = n_nodes.bit_length()
    keys, tags = _sorted_entries(sources, targets, codes, bits, len(values))
    keys, tags = (each[: len(each) - 2 * (n_loops + n_zeros)] for each in (keys, tags))
    index = np.int32 if len(keys) < 2**31 else np.int64
    later = np.flatnonzero(keys[1:] == keys[:-1]) + 1  # entries that repeat the one before
    starts = np.searchsorted(keys, np.arange(n_nodes + 1, dtype=np.uint64) << bits)
    starts -= np.searchsorted(later, starts)
    is_first = np.ones(len(keys), dtype=bool)
    is_first[later] = False
    columns = keys.astype("<u8", copy=False).view("<i4")[::2][is_first]  # the keys' low halves
    columns &= 2**bits - 1
    del keys
    owners = later - np.arange(1, len(later) + 1)
    changes = tags[later] ^ tags[later - 1]
    n_mutual = _n_pairs(owners[changes & 1 == 1])
    n_repeats = len(later) // 2 - n_mutual
    data = np.ones(starts[-1], np.float32) if weights is None else values[tags[is_first] >> 1]
    unequal = owners[changes > 1]
    if len(unequal):
        np.maximum.at(data, owners, values[tags[later] >> 1])
    if adds_repeats and n_repeats:
        # Pairs listed just once each way are settled already, and may be nearly all.
        is_repeated = np.zeros(len(data), dtype=bool)
        is_repeated[owners[1:][owners[1:] == owners[:-1]]] = True
        is_repeated[owners[changes & 1 == 0]] = True
        chosen = is_repeated[owners]
        later, owners = later[chosen], owners[chosen]
        one_way, other_way = _totals_by_direction(tags, later, owners, values)
        data[is_repeated] = np.maximum(one_way, other_way)
        differ = (one_way != other_way) & (np.minimum(one_way, other_way) > 0)
        unequal = np.append(unequal[~is_repeated[unequal]], np.flatnonzero(is_repeated)[differ])
    is_expected = raw.is_matrix and 4 * n_mutual == len(tags)
    _report_repeats(n_repeats, n_mutual, _n_pairs(unequal), adds_repeats, is_expected, log)
    return sp.csr_array(
        (data, columns.astype(index, copy=False), starts.astype(index)), shape=(n_nodes, n_nodes)
    )


def _checked_weights(raw: RawGraph, log: Log) -> np.ndarray | None:
    weights = raw.weights
    if weights is None or not len(weights):
        return None
    low, high = float(weights.min()), float(weights.max())
    if not 0 <= low <= high < np.inf:
        edge = int(np.argmin((weights >= 0) & np.isfinite(weights)))
        ends = (quoted(raw.ids[nodes[edge]]) for nodes in (raw.sources, raw.targets))
        place = raw.place(edge) if raw.place else f"{raw.name}, edge {' to '.join(ends)}"
        raise InputError(
            f"{place}: the weight {weights[edge]:g} is "
            f"{'negative' if weights[edge] < 0 else 'not a finite number'}. A weight is "
            "the strength of a tie: correct it, or read the graph unweighted with --weight none."
        )
    if low == high == 1:
        return None
    low = low or float(weights.min(where=weights > 0, initial=np.inf))
    if low < 1 / _HEAVIEST or high > _HEAVIEST:
        weights = _rescaled(weights, low, high, log)
    return weights.astype(np.float32)


def _rescaled(weights: np.ndarray, low: float, high: float, log: Log) -> np.ndarray:
    """Only the ratios of weights matter, so those beyond float32 get another unit."""
    all_fit = high / low <= _HEAVIEST**2
    unit = low**0.5 * high**0.5 if all_fit else high
    floor = "" if all_fit else f" Those below {1 / _HEAVIEST:.0e} of that count as so much."
    log.note(f"Weights are held in units of {unit:.3g}.{floor}")
    return np.where(weights > 0, np.maximum(weights / unit, 1 / _HEAVIEST), 0)


def _sorted_entries(
    sources: np.ndarray, targets: np.ndarray, codes: np.ndarray | None, bits: int, n_weights: int
) -> tuple[np.ndarray, np.ndarray]:
    """Both of each edge's matrix entries as `row << bits | column`, sorted, with loops last.

    Each has a tag: its weight's code, then one bit for its direction. Sorting plain integers is
    several times faster than finding their order, so the tag rides in the key if there is room.
    """
    tag_bits = (2 * max(n_weights, 1) - 1).bit_length()
    tag_type = np.min_scalar_type(2**tag_bits - 1)
    shift = tag_bits if 2 * bits + tag_bits <= 64 else 0
    keys = np.empty((2, len(sources)), dtype=np.uint64)
    tags = np.empty(keys.shape, dtype=tag_type)
    for start in range(0, len(sources), _CHUNK):
        part = slice(start, start + _CHUNK)
        ends = sources[part].astype(np.uint64), targets[part].astype(np.uint64)
        loops = np.flatnonzero(ends[0] == ends[1])
        for direction in (0, 1):
            key = ends[direction] << (bits + shift) | ends[1 - direction] << shift
            tag = direction if codes is None else (2 * codes[part] + direction).astype(tag_type)
            if shift:
                key |= tag
            else:
                tags[direction, part] = tag
            key[loops] = np.iinfo(np.uint64).max
            keys[direction, part] = key
    flat = keys.ravel()
    if not shift:
        order = np.argsort(flat)
        return flat[order], tags.ravel()[order]
    flat.sort()
    sorted_tags = flat.astype(tag_type)
    sorted_tags &= 2**tag_bits - 1
    flat >>= shift
    return flat, sorted_tags


def _totals_by_direction(
    tags: np.ndarray, later: np.ndarray, owners: np.ndarray, values: np.ndarray
) -> Iterator[np.ndarray]:
    """For each direction, the summed weights of each entry that owns some of `later`."""
    opens = np.flatnonzero(_differs_from_last(owners))
    firsts, repeats = tags[later[opens] - 1], tags[later]
    for direction in (0, 1):
        by_tag = np.zeros(2 * len(values), dtype=np.float32)
        by_tag[direction::2] = values
        yield by_tag[firsts] + np.add.reduceat(by_tag[repeats], opens, dtype=np.float64)


def _n_pairs(entries: np.ndarray) -> int:
    """Equal `entries` stand together, and each pair has two distinct ones."""
    return int(np.count_nonzero(_differs_from_last(entries))) // 2


def _differs_from_last(entries: np.ndarray) -> np.ndarray:
    return np.append(np.ones_like(entries[:1], dtype=bool), entries[1:] != entries[:-1])


def _report_repeats(
    n_repeats: int, n_mutual: int, n_unequal: int, are_added: bool, is_expected: bool, log: Log
) -> None:
    repeats, unequal = counted(n_repeats, "repeated edge"), counted(n_unequal, "pair")
    if are_added:
        repeats = f"Added {repeats} to the weights (see --repeats)."
        unequal = f"Kept the heavier direction of {unequal} whose directions differ."
    else:
        repeats = f"Merged {repeats}."
        unequal = f"Kept the largest weight of {unequal} listed with several."
    log.count("duplicates", n_repeats, repeats)
    log.counts["both_directions"] = n_mutual
    if n_mutual and not is_expected:
        log.note(f"Merged {counted(n_mutual, 'pair')} listed in both directions.")
    log.count("unequal_weights", n_unequal, unequal)
