"""Which side of an outline a pixel's colour lies nearer to, going by the colours just there."""

import numpy as np

from grabkit._jit import kernel

_REACH = 3  # Cells each way.


def side_colors(image: np.ndarray, side: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """The mean background and foreground colours, (h w, 2, 3) uint8, near the flat `cells`.

    `side` is (h, w) uint8: 0 for background, 1 for foreground, and 2 more for cells that may be
    mixed, which count less.
    Where a side has no cell in reach, and away from `cells`, both colours are black.
    """
    means = np.zeros((side.size, 2, 3), np.uint8)
    _side_colors(image, side, cells, means)
    return means


def leaning(colors: np.ndarray, means: np.ndarray, parents: np.ndarray, noise: float) -> np.ndarray:
    """From -1 at the background's colour to 1 at the foreground's, and 0 for an even blend.

    `colors` is (3, N) and `parents` gives each one's row of `means`. Sides that differ by little
    more than `noise` say little.
    """
    leanings = np.empty(parents.size, np.float32)
    _leaning(colors, means, parents, float(noise) ** 2, leanings)
    return leanings


@kernel
def _side_colors(image: np.ndarray, side: np.ndarray, cells: np.ndarray, means: np.ndarray) -> None:
    height, width = side.shape
    for i in range(cells.size):
        row, column = cells[i] // width, cells[i] % width
        back = fore = np.int64(0)  # A count and three sums, 16 bits each.
        for y in range(max(row - _REACH, 0), min(row + _REACH + 1, height)):
            x = max(column - _REACH, 0)
            while x < min(column + _REACH + 1, width):
                color, kind = image[np.uint64(y), np.uint64(x)], side[np.uint64(y), np.uint64(x)]
                packed = np.int64(color[0]) | np.int64(color[1]) << 16 | np.int64(color[2]) << 32
                packed = (packed | 1 << 48) * (1 if kind & 2 else 5)
                back += 0 if kind & 1 else packed
                fore += packed if kind & 1 else 0
                x += 1
        if back and fore:
            for c in range(3):
                means[cells[i], 0, c] = (back >> 16 * c & 0xFFFF) / (back >> 48) + 0.5
                means[cells[i], 1, c] = (fore >> 16 * c & 0xFFFF) / (fore >> 48) + 0.5


@kernel
def _leaning(
    colors: np.ndarray, means: np.ndarray, parents: np.ndarray, noise: float, leanings: np.ndarray
) -> None:
    for i in range(parents.size):
        along = apart = np.int64(0)
        for c in range(3):
            back = np.int64(means[np.uint64(parents[i]), 0, c])
            fore = np.int64(means[np.uint64(parents[i]), 1, c])
            along += (2 * colors[c, i] - back - fore) * (fore - back)
            apart += (fore - back) * (fore - back)
        leanings[i] = min(max(along, -apart), apart) / (apart + noise)
