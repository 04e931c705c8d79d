"""A map in which each cluster is an island, and doubtful nodes drift towards their rivals.

Points are complex numbers. The cost is linear in the nodes, which t-SNE's and UMAP's is not.
"""

from typing import NamedTuple

import numpy as np
import numpy.typing as npt
import scipy.sparse as sp

from nodesure.arrays import Floats, Integers
from nodesure.record import Record
from nodesure.report.tree import branches, branches_of

Points = npt.NDArray[np.complex128]

MOST_ARRANGED = 120  # clusters: the smaller ones circle these, in order of size
SHORE = 1.45  # an island's radius with its water, in radii of its land
STEPS = 240
GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


class Layout(NamedTuple):
    nodes: Points
    centres: Points  # by row of the table of clusters, then that of any unplaced nodes
    radii: npt.NDArray[np.float64]


def lay_out(record: Record, rows: Integers, places: Integers, links: sp.csr_array) -> Layout:
    """Positions for the nodes in `rows`. `places` and `links` describe the whole graph.

    Nodes that cannot be placed share a last island, which is no larger than the largest cluster's.
    """
    sizes, own = record.clusters["size"].to_numpy(), places[rows]
    if n_unplaced := (places < 0).sum():
        own = np.where(own < 0, len(sizes), own)
        # Without a link of its own it would lie far out, and shrink the rest of the map.
        mooring = sp.eye_array(1, len(sizes), k=sizes.argmax())
        links = sp.csr_array(sp.block_array([[links, None], [mooring, sp.csr_array((1, 1))]]))
        sizes = np.append(sizes, min(n_unplaced, max(sizes.max(), 1)))
    radii = np.sqrt(sizes / sizes.mean() + 0.05)
    centres = _centres(radii * SHORE, links)
    inland = np.zeros(len(rows), complex)
    leaves = branches(record)["start"].to_numpy()[branches_of(record, rows)[-1]]
    for members in np.split(np.argsort(own, kind="stable"), np.bincount(own).cumsum()[:-1]):
        if len(members) > 1:
            inland[members] = _disc(record.embeddings[rows[members]], leaves[members])

    # A node stops at its island's shore, so that it never seems to belong to a third cluster.
    chances = record.memberships[rows].tocoo()
    towards = np.zeros(len(rows), complex)
    headings = _unit(centres[chances.col] - centres[own[chances.row]])
    np.add.at(towards, chances.row, chances.data * headings)
    doubt = np.bincount(chances.row, chances.data * (headings != 0), minlength=len(rows))
    drift = np.minimum(2.5 * doubt, 1) ** 0.7
    offsets = inland * (1 - 0.75 * drift) + _unit(towards) * drift * (SHORE - 0.15)
    return Layout(centres[own] + radii[own] * offsets, centres, radii)


def _unit(points: Points) -> Points:
    return np.asarray(points / np.abs(points).clip(min=1e-12))


def _spiral(areas: npt.NDArray[np.float64]) -> Points:
    return np.asarray(np.sqrt(areas) * np.exp(1j * GOLDEN_ANGLE * np.arange(len(areas))))


def _centres(radii: npt.NDArray[np.float64], links: sp.csr_array) -> Points:
    order = np.argsort(-radii, kind="stable")
    large, small = order[:MOST_ARRANGED], order[MOST_ARRANGED:]
    centres = np.zeros(len(radii), complex)
    centres[large] = _arranged(radii[large], links[large][:, large].toarray().astype(float))
    if len(small):
        inner = (np.abs(centres[large]) + radii[large]).max() + radii[small[0]]
        centres[small] = _spiral(inner**2 + 1.5 * (radii[small] ** 2).cumsum())
    return centres


def _arranged(radii: npt.NDArray[np.float64], links: npt.NDArray[np.float64]) -> Points:
    """Linked clusters attract each other, and discs that overlap part."""
    np.fill_diagonal(links, 0)
    pulls = links**2 / (links**2).sum(axis=1, keepdims=True).clip(min=1)
    is_linked, areas = pulls.any(axis=1), radii**2
    reach = radii[:, None] + radii
    yielding = areas / (areas[:, None] + areas)  # the smaller disc gives way
    centres = _spiral(areas.cumsum())
    for step in range(STEPS):
        heat = max(0.0, 1 - step / (0.5 * STEPS)) ** 2
        centres += heat * (0.5 * (pulls @ centres - centres) * is_linked - 0.06 * centres)
        distances = np.abs(centres[:, None] - centres).clip(min=1e-9)
        pushes = yielding * (reach / distances - 1).clip(min=0)
        np.fill_diagonal(pushes, 0)
        centres += centres * pushes.sum(axis=1) - pushes @ centres
        centres -= np.average(centres, weights=areas)
    # Screens are wide: lay the long axis flat.
    return np.asarray(centres * np.exp(-0.5j * np.angle((areas * centres**2).sum())))


def _disc(embeddings: Floats, leaves: npt.NDArray[np.float64]) -> Points:
    """The first two principal components, spread by rank over a disc of radius 1.

    `leaves` are in the tree's order, so that each part at each finer level is one wedge.
    """
    centred, generator = embeddings - embeddings.mean(axis=0), np.random.default_rng(0)
    scores = generator.standard_normal((len(centred), 2), dtype=np.float32)
    for _ in range(3):
        scores = np.linalg.qr(centred @ (centred.T @ scores))[0]
    # The noise parts twins, which would otherwise line up by their row numbers.
    points = (scores + generator.normal(0, 0.2 / np.sqrt(len(scores)), scores.shape)) @ [1, 1j]
    outwards, around = (
        (order.argsort() + 0.5) / len(points)
        for order in (np.abs(points).argsort(), np.lexsort((np.angle(points), leaves)))
    )
    return np.asarray(np.sqrt(outwards) * np.exp(2j * np.pi * around))
