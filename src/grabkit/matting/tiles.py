"""Border matting tile by tile, so that a stroke costs only the tiles that it changes.

A tile's edge depends on the mask in and round it, and on the scale, but never on earlier masks.
"""

import math
from itertools import pairwise, product

import numpy as np

from grabkit._threads import each
from grabkit.io.edge import NO_EDGE, Edge
from grabkit.maps.window import Window, bounds, grown, overlap, placed, within
from grabkit.matting.border import border_matte
from grabkit.matting.ribbon import blur_scale

_SHARP_SIZE = 400  # The side of a photo whose edges never need more than the paper's ribbon.
_SIDE = 700  # Of a tile, in pixels,
_SIDE_IN_SCALES = 160  # or if that is more, in units of the scale.
_MARGIN = 16  # What a tile sees of its neighbours: the ribbon, and samples beyond. In scales.


def most_scale(shape: tuple[int, ...]) -> float:
    """How many times the paper's width a ribbon may have, in a photo of this (H, W)."""
    return max(math.sqrt(math.prod(shape)) / _SHARP_SIZE, 1)


class Tiles:
    """Mattes masks of one image, and keeps the tiles of the last."""

    def __init__(self) -> None:
        self._kept: dict[tuple, Edge] = {}

    def edge(self, image: np.ndarray, mask: np.ndarray) -> Edge:
        if not (found := bounds(mask)):
            return NO_EDGE
        most = most_scale(mask.shape)
        around = grown(found, 4 * most + 1, mask.shape)
        scale = blur_scale(image[around], mask[around], most)
        margin, tiles = _MARGIN * scale, {}
        for tile in _tiles(mask.shape, max(_SIDE, _SIDE_IN_SCALES * scale)):
            seen = grown(tile, margin, mask.shape)
            if mask[overlap(seen, found)].any() and not mask[seen].all():
                corner = tile[0].start, tile[1].start
                tiles[corner, scale, np.packbits(mask[seen]).tobytes()] = tile, seen
        edges = {key: self._kept.get(key, NO_EDGE) for key in tiles}

        def solve(key: tuple) -> None:
            edges[key] = _solve(image, mask, *tiles[key], scale)

        each(solve, [key for key in tiles if key not in self._kept])
        self._kept = edges
        return Edge.joined(edges.values())


def _tiles(shape: tuple[int, ...], side: float) -> list[Window]:
    counts = (max(round(size / side), 1) for size in shape)
    spans = (
        [slice(*ends) for ends in pairwise(size * n // count for n in range(count + 1))]
        for size, count in zip(shape, counts, strict=True)
    )
    return list(product(*spans))


def _solve(image: np.ndarray, mask: np.ndarray, tile: Window, seen: Window, scale: float) -> Edge:
    """The edge in `tile`, from no more of what is `seen` than lies near an outline."""
    for side in True, False:
        part = mask[seen] == side
        seen = placed(grown(bounds(part) or np.s_[0:1, 0:1], _MARGIN * scale, part.shape), seen)
    pieces = np.ascontiguousarray(image[seen]), np.ascontiguousarray(mask[seen])
    own = within(overlap(tile, seen), seen)
    return border_matte(*pieces, scale, own).placed(seen, mask.shape[1])
