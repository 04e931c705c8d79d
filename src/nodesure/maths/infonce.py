"""The exact all-pairs InfoNCE loss, in memory that does not grow with the number of pairs."""

import math
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn.functional import pad

from nodesure.maths.precision import fast_products, product_dtype, widened

# Cosines are bounded, so above this temperature exp() needs no running maximum in float32.
MIN_TEMPERATURE = 0.02
CPU_TILES = (512, 1536)  # smaller tiles spend their time in Python; larger ones leave the cache
ACCELERATOR_TILES = (4096, 8192)
TILES_PER_SIDE = 7  # a tile on the diagonal holds each pair twice, so those should be few of all
# Tiles are kept for the backward pass up to this size; the others are computed again.
KEPT_BYTES = 64 * 2**20


def info_nce(first: Tensor, second: Tensor, temperature: float) -> Tensor:
    """The loss of each node, (n,), given its rows in two views, (n, width) each.

    Similarity is the cosine over `temperature`. Each of a node's two rows is an anchor in turn,
    with the other as its positive and all other rows of both views as negatives.
    """
    if temperature < MIN_TEMPERATURE:
        raise ValueError(f"temperature must be at least {MIN_TEMPERATURE}, not {temperature}")
    with fast_products(first.device, enabled=False):
        stacked = torch.cat([first, second])
        losses: Tensor = _InfoNCE.apply(stacked, temperature)  # type: ignore[no-untyped-call]
    return losses


def _upper_tiles(points: Tensor) -> Iterator[tuple[slice, slice]]:
    """Rows and columns of the tiles on and above the diagonal of the similarity matrix."""
    least, most = CPU_TILES if points.device.type == "cpu" else ACCELERATOR_TILES
    size = min(max(least, 16 * math.ceil(len(points) / TILES_PER_SIDE / 16)), most)
    spans = [slice(start, start + size) for start in range(0, len(points), size)]
    for index, rows in enumerate(spans):
        for columns in spans[index:]:
            yield rows, columns


def _similarities(points: Tensor, rows: slice, columns: slice) -> Tensor:
    tile = (points[rows] @ points[columns].T).exp2_()
    return tile.fill_diagonal_(0) if rows == columns else tile


class _InfoNCE(torch.autograd.Function):
    """Rows are scaled so that 2 ** (p_i . p_j) = exp(cosine / temperature) =: E_ij.

    With Z = E 1 and upstream gradients g, the log Z terms give p_i the gradient
    log(2) * sum_j (g_i / Z_i + g_j / Z_j) E_ij p_j, whose matrix is symmetric like E.
    """

    @staticmethod
    def forward(ctx: Any, stacked: Tensor, temperature: float) -> Tensor:
        radius = (temperature * math.log(2)) ** -0.5
        wide = widened(stacked)
        norms = wide.norm(dim=1, keepdim=True)
        # A zero row has no direction: it stays zero and gets no gradient.
        scales = torch.where(norms > 1e-12, radius / norms, 0)
        points = wide * scales
        narrow = points.to(product_dtype(points))

        totals = points.new_zeros(len(points))
        room = KEPT_BYTES if ctx.needs_input_grad[0] else 0
        ctx.kept = {}
        for rows, columns in _upper_tiles(points):
            tile = _similarities(narrow, rows, columns)
            totals[rows].add_(tile.sum(dim=1))
            if rows != columns:
                totals[columns].add_(tile.sum(dim=0))
            room -= tile.nbytes
            if room >= 0:
                ctx.kept[rows.start, columns.start] = tile

        ctx.save_for_backward(points, narrow, scales, totals)
        ctx.radius = radius
        first, second = points.chunk(2)
        positives = math.log(2) * torch.linalg.vecdot(first, second)
        losses: Tensor = totals.log().view(2, -1).mean(dim=0) - positives
        return losses.clamp_min_(0)  # rounding can pass below the true bound

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None]:
        points, narrow, scales, totals = ctx.saved_tensors
        upstream = math.log(2) * upstream.repeat(2)
        # [s, 1] [1, s]^T holds s_i + s_j, and is made three times as fast as by broadcasting.
        shares = pad((upstream / (2 * totals))[:, None], (0, 1), value=1).to(narrow.dtype)
        flipped = shares.flip(1)
        gradient = points.roll(len(points) // 2, dims=0).mul_(-upstream[:, None])
        for rows, columns in _upper_tiles(points):
            tile = ctx.kept.pop((rows.start, columns.start), None)
            if tile is None:
                tile = _similarities(narrow, rows, columns)
            tile.mul_(shares[rows] @ flipped[columns].T)
            gradient[rows].add_(tile @ narrow[columns])
            if rows != columns:
                gradient[columns].add_(tile.T @ narrow[rows])

        # Through the normalisation, only the part across each row's direction counts.
        along = torch.linalg.vecdot(gradient, points)[:, None] / ctx.radius**2
        return gradient.addcmul_(along, points, value=-1).mul_(scales), None
