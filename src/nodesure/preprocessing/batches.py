"""Points from several batches, moved so that like points coincide.

Batches join a reference one by one. Mutual nearest neighbours say which of a batch's points have
a like in the reference (Haghverdi et al. 2018), so that a kind of point that only one side has,
or has far more of, does not pull. The batch moves as a whole, and then each region of it a
little further.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nodesure.arrays import Floats, Texts
from nodesure.preprocessing.columns.values import rows_by_value, sample_of
from nodesure.preprocessing.neighbours import centres_of, squared_distances

MOST_MATCHED, REFERENCE_SIZE = 1000, 1500  # points of a batch, and of the reference
MUTUAL_NEIGHBOURS = 10
REGION_SIZE = 25
WHOLE_STEPS, REGION_STEPS, MEDIAN_STEPS = 5, 3, 5
# As shares of the squared distance from a point to the centre of its region: how far regions
# blend, and the squared gap that noise alone gives.
BLENDING, NOISE = 0.3, 0.1
# A region that strays from the batch's move by more than this share of it is a kind of its own.
MOST_OWN_MOVE = 0.75
MOST_STRENGTH = 4  # of the batch in one region, over that in the whole
PRIOR_PAIRS = 20  # a region with this many moves half as far as they say
CLEARLY_CLOSER = 2
CHUNK_ROWS = 2**16


@dataclass(frozen=True, eq=False)
class Shift:
    """One batch's effect: an offset for each region, blended between them."""

    centres: Floats
    offsets: Floats
    reach: float

    @classmethod
    def fit(cls, points: Floats, reference: Floats) -> Self:
        centres = centres_of(points, max(len(points) // REGION_SIZE, 1))
        spread = squared_distances(points, centres).min(axis=1).mean()
        spread = float(max(spread, 1e-4 * reference.var(axis=0).sum(), 1e-12))
        matching = _Matching(points, reference, _shares(points, centres, BLENDING * spread))
        # Equal means are right only if the batches are made up alike, so they must prove it.
        starts = np.zeros_like(points[0]), points.mean(axis=0) - reference.mean(axis=0)
        near, far = (matching.whole_move(start, NOISE * spread) for start in starts)
        is_far = matching.closeness(far) > CLEARLY_CLOSER * matching.closeness(near)
        offsets = matching.regions_moves(far if is_far else near)
        return cls(centres, offsets.astype(np.float32), BLENDING * spread)

    def removed(self, points: Floats) -> Floats:
        moved: Floats = points - _shares(points, self.centres, self.reach) @ self.offsets
        return moved


@dataclass(frozen=True, eq=False)
class Alignment:
    shifts: dict[str, Shift]  # by batch
    reference: Floats  # a sample of the aligned points, for later batches to join

    @classmethod
    def fit(cls, points: Floats, batches: Texts) -> Self:
        groups = rows_by_value(batches)
        samples = {name: points[sample_of(rows, MOST_MATCHED)] for name, rows in groups.items()}
        # A large and varied batch has a like for most points of the others.
        first, *others = sorted(
            groups, key=lambda name: -len(groups[name]) * samples[name].var(axis=0).sum()
        )
        pool = np.vstack([samples[name] for name in (first, *others)])
        unmoved = np.zeros_like(pool[:1])
        shifts, n_aligned = {first: Shift(unmoved, unmoved, 1.0)}, len(samples[first])
        for name in others:
            own = samples[name]
            shifts[name] = Shift.fit(own, sample_of(pool[:n_aligned], REFERENCE_SIZE))
            pool[n_aligned : n_aligned + len(own)] = shifts[name].removed(own)
            n_aligned += len(own)
        return cls(shifts, sample_of(pool, REFERENCE_SIZE))

    def transform(self, points: Floats, batches: Texts) -> Floats:
        """A batch of a new name is aligned to the reference first."""
        aligned = np.empty_like(points)
        for name, rows in rows_by_value(batches).items():
            shift = self.shifts.get(name)
            shift = shift or Shift.fit(points[sample_of(rows, MOST_MATCHED)], self.reference)
            for chunk in np.array_split(rows, 1 + len(rows) // CHUNK_ROWS):
                aligned[chunk] = shift.removed(points[chunk])
        return aligned


def _shares(points: Floats, centres: Floats, reach: float) -> Floats:
    """How far each point belongs to each region."""
    distances = squared_distances(points, centres)
    nearness = np.exp((distances.min(axis=1, keepdims=True) - distances) / reach)
    shares: Floats = nearness / nearness.sum(axis=1, keepdims=True)
    return shares


@dataclass(frozen=True, eq=False)
class _Matching:
    points: Floats
    reference: Floats
    shares: Floats

    def whole_move(self, move: Floats, noise: float) -> Floats:
        """A robust mean of the regions' gaps. Short ones count most: a wrong match is longer."""
        for _ in range(WHOLE_STEPS):
            gaps, n_pairs = self._gaps(move)
            votes = n_pairs / (_squares(gaps) / noise + 1) ** 2
            move = votes @ gaps / votes.sum()
            for _ in range(MEDIAN_STEPS):
                weights = votes / (_squares(gaps - move) / noise + 1)
                move = weights @ gaps / weights.sum()
        return move.astype(np.float32)

    def regions_moves(self, whole: Floats) -> Floats:
        own = np.zeros((self.shares.shape[1], len(whole)), np.float32)
        for _ in range(REGION_STEPS):
            gaps, n_pairs = self._gaps(whole + self.shares @ own)
            # A region may feel the batch more than the others do, but only in the same way.
            strengths = (gaps @ whole / (_squares(whole) + 1e-20)).clip(1, MOST_STRENGTH)
            expected = strengths[:, None] * whole
            excess = _squares(gaps - expected) / (MOST_OWN_MOVE**2 * _squares(expected) + 1e-20)
            trust = n_pairs / (n_pairs + PRIOR_PAIRS) / (1 + excess**4)
            own = ((gaps - whole) * trust[:, None]).astype(np.float32)
        return whole + own

    def closeness(self, move: Floats) -> float:
        """The inverse of a usual squared distance from a moved point to the reference."""
        least = squared_distances(self.points - move, self.reference).min(axis=1)
        return 1 / (float(np.quantile(least, 0.25)) + 1e-20)

    def _gaps(self, moves: Floats) -> tuple[np.ndarray, np.ndarray]:
        """Each region's mean gap to its mutual neighbours, and how many those are."""
        distances = squared_distances(self.points - moves, self.reference)
        pairs = np.ones_like(distances)
        for axis, size in enumerate(distances.shape):
            last = np.clip(size // 4, 1, MUTUAL_NEIGHBOURS) - 1
            pairs *= distances <= np.partition(distances, last, axis).take([last], axis)
        counts = pairs.sum(axis=1, dtype=np.float64)
        sums, n_pairs = counts[:, None] * self.points - pairs @ self.reference, counts @ self.shares
        return self.shares.T @ sums / (n_pairs[:, None] + 1e-9), n_pairs


def _squares(vectors: np.ndarray) -> np.ndarray:
    squares: np.ndarray = np.square(vectors, dtype=np.float64).sum(axis=-1)
    return squares
