"""Average linkage of groups, which stops at the borders that are real.

A border between groups a and b is real if two accounts without groups both fail.

Chance. Naming the nodes of a costs  C = n H(n_a / n)  nats. If the split gains more than that in
log likelihood, no partition of a random graph or of one Gaussian is expected to match it (the
first-moment bound). The gain is the degree-corrected block model's over the noise of the weights,
plus  n/2 log(1 + between / within)  for the features along the line between the two means. The
signs' log likelihood ratio may stand for the block model's, if crossing edges are more often
negative than inner ones.

A continuum. Any cut of a lattice or a cloud of points beats chance, but its crossing edges close
short cycles nearly as often as inner ones. Across a real border they are weak ties, or else the
features or the signs show a gap. Noise can hide a gap, as between two domains of a tissue. So the
features are also tested on the part of their variance that neighbours share, if they gain more
than the border costs to draw: a nat for as many crossing edges as one node has.
"""

from typing import NamedTuple

import numpy as np

from nodesure.arrays import Floats, Groups
from nodesure.maths.compiled import compiled

# The layers of `Sums.pairs`. Three are `Support.sums`; only a signed graph has the last.
TIES, WEIGHT, SAMPLED, SUPPORT, EMBEDDED, AGAINST = range(6)
# The rounds of merging. Fences are the clusters that the tree must contain.
BELOW_LEAVES, WITHIN_FENCES, ACROSS_FENCES = range(3)


class Sums(NamedTuple):
    """What is known of each group and each pair. All of it adds up when groups merge."""

    sizes: np.ndarray
    volumes: np.ndarray
    pairs: Floats  # (layers, groups, groups); an edge within a group counts twice
    # (groups, 2, d + 1, d + 1): of the features beside a 1, with their own and their neighbours'
    moments: np.ndarray


class Rule(NamedTuple):
    n_nodes: float
    volume: float
    least_size: float
    noise: float  # the weights' sum of cubes over that of squares: a search exploits the heaviest
    least_noise: float  # less the pair's density, which the search has made as high as it could
    chance_share: float
    gap_share: float
    border_ratios: np.ndarray  # for each group
    border_prior: float
    edges_repeat_features: bool = False


@compiled
def merged(
    similarity: Floats, sums: Sums, fences: Groups, islands: Groups, rule: Rule, last_round: int
) -> np.ndarray:
    """A row per merge: the group that stays, the one that joins it, their similarity, the round.

    Each group offers to join the one most like it; the likest offer is taken. In the first round, a
    group looks only along its ties (a small one, all over its island), and makes no offer across a
    real border. Two trees within a random graph can pass for such a pair, so the borders below each
    later merge must also beat chance together, or it makes one leaf. The arguments are overwritten.
    """
    count, sizes = len(fences), sums.sizes
    merges, n_merges = np.zeros((count, 4)), 0
    is_alive, partners, offers = np.ones(count, np.bool_), np.full(count, -1), np.full(count, -1.0)
    surplus = np.zeros(count)  # what a group's borders gain beyond chance
    for stage in range(last_round + 1):
        is_stale = is_alive.copy()
        while count:
            for group in [at for at in range(count) if is_stale[at]]:
                partner, best, is_small = -1, -1.0, sizes[group] < rule.least_size
                for other in range(count):
                    if (
                        similarity[group, other] > best
                        and is_alive[other]
                        and other != group
                        and (stage == ACROSS_FENCES or fences[other] == fences[group])
                        and (
                            stage != BELOW_LEAVES
                            or sums.pairs[TIES, group, other] > 0
                            or (is_small and islands[other] == islands[group])
                        )
                    ):
                        partner, best = other, similarity[group, other]
                if stage == BELOW_LEAVES and partner >= 0 and is_real(group, partner, sums, rule):
                    best = -1.0
                partners[group], offers[group] = partner, best
            kept = int(np.argmax(offers))
            if offers[kept] < 0:
                break
            gone = partners[kept]
            merges[n_merges, 0], merges[n_merges, 1] = kept, gone
            merges[n_merges, 2], merges[n_merges, 3] = offers[kept], stage
            if stage == WITHIN_FENCES and offers[kept] > 0:
                gain = _chance_gain(kept, gone, sums, rule, np.inf) + surplus[kept] + surplus[gone]
                surplus[kept] = max(gain, 0)
                merges[n_merges, 3] = BELOW_LEAVES if gain < 0 else stage
            n_merges, is_alive[gone], offers[gone] = n_merges + 1, False, -1
            share = sizes[gone] / (sizes[kept] + sizes[gone])
            _absorb(similarity, kept, gone, 1 - share, share, is_alive)
            for layer in range(len(sums.pairs) * (stage != ACROSS_FENCES)):
                _absorb(sums.pairs[layer], kept, gone, 1.0, 1.0, is_alive)
            sizes[kept] += sizes[gone]
            sums.volumes[kept] += sums.volumes[gone]
            for layer, row, column in np.ndindex(sums.moments.shape[1:]):
                sums.moments[kept, layer, row, column] += sums.moments[gone, layer, row, column]
            for group in range(count):
                partner = partners[group]
                is_stale[group] = is_alive[group] and (
                    group == kept
                    or partner in (kept, gone)
                    or (partner >= 0 and similarity[kept, group] > similarity[group, partner])
                )
    is_in_leaf = np.zeros(count, np.bool_)
    for at in range(n_merges - 1, -1, -1):
        kept, gone = int(merges[at, 0]), int(merges[at, 1])
        if is_in_leaf[kept] or merges[at, 3] == BELOW_LEAVES:
            merges[at, 3], is_in_leaf[kept], is_in_leaf[gone] = BELOW_LEAVES, True, True
    return merges[:n_merges]


@compiled
def is_real(a: int, b: int, sums: Sums, rule: Rule) -> bool:
    n_a, n_b, pairs = sums.sizes[a], sums.sizes[b], sums.pairs
    if min(n_a, n_b) < rule.least_size:
        return False
    # The smaller must also stand out from the whole graph, among which it was picked.
    if _chance_gain(a, b, sums, rule, _standing_out(a if n_a < n_b else b, sums, rule)) < 0:
        return False
    own, shared = _features_gains(a, b, sums)
    is_worth_drawing = own * rule.volume > pairs[WEIGHT, a, b] * rule.n_nodes
    by_gap = max(own, shared * is_worth_drawing) + _signs_gain(a, b, sums, rule)
    cost = _cost(n_a, n_b)
    if by_gap > rule.gap_share * cost:
        return True
    # Among points of many dimensions, even a cloud's edges close few cycles.
    may_be_cloud = rule.edges_repeat_features and own < cost
    if pairs[EMBEDDED, a, b] <= pairs[SAMPLED, a, b] / 2 and not may_be_cloud:
        return True
    inner = 0.0
    for side in (a, b):
        inner += pairs[SUPPORT, side, side] / (pairs[SAMPLED, side, side] + 1e-9) / 2
    crossing = pairs[SUPPORT, a, b]
    crossing = (crossing + rule.border_prior * inner) / (pairs[SAMPLED, a, b] + rule.border_prior)
    return bool(crossing < rule.border_ratios[a] * inner)


@compiled
def _chance_gain(a: int, b: int, sums: Sums, rule: Rule, most_share: float) -> float:
    """Beyond chance, if the edges gain at most this share of the cost."""
    weights, n_a, n_b = sums.pairs[WEIGHT], sums.sizes[a], sums.sizes[b]
    share = _parting(n_a, n_b, weights[a, a], weights[b, b], weights[a, b], rule)
    cost = _cost(n_a, n_b)
    # One search raises the gains of the edges and of their signs together.
    by_edges = max(_signs_gain(a, b, sums, rule), min(share, most_share) * cost)
    return _features_gains(a, b, sums)[0] + by_edges - rule.chance_share * cost


@compiled
def _standing_out(group: int, sums: Sums, rule: Rule) -> float:
    size, inside = sums.sizes[group], sums.pairs[WEIGHT, group, group]
    leaving = sums.volumes[group] - inside
    rest = rule.volume - inside - 2 * leaving
    return _parting(size, rule.n_nodes - size, inside, rest, leaving, rule)


@compiled
def _parting(n_a: float, n_b: float, in_a: float, in_b: float, across: float, rule: Rule) -> float:
    """The block model's gain over the cost."""
    density = (in_a + in_b + 2.0 * across) / ((n_a + n_b) * (n_a + n_b - 1))
    # As if each node had a usual loop, without which a small group looks less dense than it is.
    own_a, own_b = in_a + density * n_a, in_b + density * n_b
    if own_a * own_b <= across**2:
        return 0.0
    of_a, of_b, total = own_a + across, own_b + across, own_a + own_b + 2 * across
    gain = (_x_log_ratio(own_a, of_a**2 / total) + _x_log_ratio(own_b, of_b**2 / total)) / 2
    gain += _x_log_ratio(across, of_a * of_b / total)
    return float(gain / max(rule.noise - density, rule.least_noise) / _cost(n_a, n_b))


@compiled
def _cost(n_a: float, n_b: float) -> float:
    return -_x_log_ratio(n_a, n_a + n_b) - _x_log_ratio(n_b, n_a + n_b)


@compiled
def _signs_gain(a: int, b: int, sums: Sums, rule: Rule) -> float:
    if len(sums.pairs) <= AGAINST:
        return 0.0
    plus, minus = sums.pairs[WEIGHT], sums.pairs[AGAINST]
    inner = float(plus[a, a] + plus[b, b]) / 2, float(minus[a, a] + minus[b, b]) / 2
    crossing = np.float64(plus[a, b]), np.float64(minus[a, b])
    if crossing[1] * inner[0] <= inner[1] * crossing[0]:
        return 0.0
    gain, total = 0.0, inner[0] + inner[1] + crossing[0] + crossing[1]
    for side in (inner, crossing):
        for sign in range(2):
            due = (side[0] + side[1]) * (inner[sign] + crossing[sign]) / total
            gain += _x_log_ratio(side[sign], due)
    return gain / rule.noise


@compiled
def _features_gains(a: int, b: int, sums: Sums) -> tuple[float, float]:
    """Of all their variance, and of what neighbours share.

    Each is less half of log n for each direction, the price of the second mean.
    """
    first, second, width = sums.moments[a], sums.moments[b], sums.moments.shape[2] - 1
    n_a, n_b = first[0, -1, -1], second[0, -1, -1]
    if min(n_a, n_b) == 0:
        return 0.0, 0.0
    gap, size = first[0, -1] / n_a - second[0, -1] / n_b, n_a + n_b
    between, within = _scatters(first[0], second[0], gap)
    shared_between, shared_within = _scatters(first[1], second[1], gap)
    error = within * np.sqrt(2 / (sums.volumes[a] + sums.volumes[b] + 1e-9))  # of a covariance
    ratios = between / within, shared_between / (shared_within + 2 * error)
    gains = [max(size * np.log1p(each) - width * np.log(size), 0.0) / 2 for each in ratios]
    return gains[0], gains[1]


@compiled
def _scatters(first: np.ndarray, second: np.ndarray, line: np.ndarray) -> tuple[float, float]:
    """Between two groups and within them, along a line, from their moments."""
    n_a, n_b, between, within = first[-1, -1], second[-1, -1], 0.0, 0.0
    for row, column in np.ndindex(len(line) - 1, len(line) - 1):
        left, right = (first[row, -1], second[row, -1]), (first[-1, column], second[-1, column])
        scatter = first[row, column] - left[0] * right[0] / n_a
        scatter += second[row, column] - left[1] * right[1] / n_b
        gaps = (left[0] / n_a - left[1] / n_b) * (right[0] / n_a - right[1] / n_b)
        within += line[row] * line[column] * scatter
        between += line[row] * line[column] * gaps
    return max(between, 0.0) * n_a * n_b / (n_a + n_b), max(within, 1e-20)


@compiled
def _x_log_ratio(x: float, y: float) -> float:
    return float(x * np.log(x / y)) if x > 0 else 0.0


@compiled
def _absorb(
    table: Floats, kept: int, gone: int, old: float, new: float, is_alive: np.ndarray
) -> None:
    inside = old**2 * table[kept, kept] + 2 * old * new * table[kept, gone]
    inside += new**2 * table[gone, gone]
    for other in range(len(table)):
        if is_alive[other]:
            table[kept, other] = old * table[kept, other] + new * table[gone, other]
            table[other, kept] = table[kept, other]
    table[kept, kept] = inside
