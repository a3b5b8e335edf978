"""A picture reduced to a few dozen colours, so that any two regions are quick to compare."""

import numpy as np

from grabkit._jit import kernel

_COLORS = 64
_PATCHES = 10  # Counts are kept for about this many patches each way.
_GOLDEN = 0.6180339887


class Palette:
    """Clusters of (4, H, W) float32 `features`, in which equal distances should matter equally."""

    def __init__(self, features: np.ndarray, *, softness: float) -> None:
        _, height, width = features.shape
        centres = np.empty((_COLORS, 4), np.float32)
        self._index = np.zeros(height * width, np.int32)
        nearest = np.full(height * width, 1e30, np.float32)
        _cluster(features.reshape(4, -1), centres, self._index, nearest)

        # A pixel also counts towards similar clusters, so it matters little where their borders lie.
        apart = np.square(centres[:, None] - centres).sum(axis=2)
        spacing = np.sqrt(np.partition(apart, 3, axis=1)[:, :4].mean(axis=1) + 0.01)
        self._kinship = np.exp(-np.minimum(apart / (softness * spacing * spacing[:, None]), 30))

        self._patch = max(np.sqrt(height * width) / _PATCHES, max(height, width) / (4 * _PATCHES))
        self._grid = (int(height / self._patch) + 2, int(width / self._patch) + 2, _COLORS)
        rows, columns = ((np.arange(n) / self._patch + 0.5).astype(int) for n in (height, width))
        self._bin = (rows[:, None] * self._grid[1] + columns).ravel() * _COLORS + self._index

    def log_ratio(
        self, first: np.ndarray, second: np.ndarray, *, reach: float, doubt: float
    ) -> np.ndarray:
        """How much more often each pixel's colour occurs in `first` than in `second`, as a log.

        Both are (H, W) weights. Pixels count less by e for every `reach` of the picture's size
        that they lie away. `doubt` is the share of each side given to the whole picture.
        """
        rows, columns = (
            np.exp(-np.abs(np.arange(n)[:, None] - np.arange(n)) / (reach * _PATCHES), dtype="f")
            for n in self._grid[:2]
        )
        densities = []
        for weights in first, second:
            shares = weights.ravel() / max(weights.sum(), 1e-9) + doubt / weights.size
            counts = np.bincount(self._bin, shares, np.prod(self._grid)).astype(np.float32)
            # Not matmul: how BLAS rounds may depend on its thread count.
            counts = np.einsum("yxk,kl->yxl", counts.reshape(self._grid), self._kinship)
            counts = np.einsum("jy,yxk->jxk", rows, counts)
            densities.append(np.einsum("ix,jxk->jik", columns, counts, order="C") + 1e-20)
        ratio = np.empty(first.shape, np.float32)
        table = np.log(densities[0] / densities[1])
        _look_up(table, self._index.reshape(ratio.shape), 1 / self._patch, ratio)
        return ratio


@kernel
def _cluster(points: np.ndarray, centres: np.ndarray, index: np.ndarray, nearest: np.ndarray) -> None:
    """Choose centres as k-means++ does, but by the golden ratio instead of random numbers."""
    stride = 1 + 2 * (index.size // 2000)
    for k in range(len(centres)):
        total = 0.0
        for i in range(0, index.size, stride):
            total += nearest[np.uint64(i)]
        left = total * ((k + 0.8) * _GOLDEN - int((k + 0.8) * _GOLDEN))
        chosen = 0
        while left > nearest[np.uint64(chosen)] and chosen + stride < index.size:
            left -= nearest[np.uint64(chosen)]
            chosen += stride
        a, b, c, d = points[0, chosen], points[1, chosen], points[2, chosen], points[3, chosen]
        centres[k, 0], centres[k, 1], centres[k, 2], centres[k, 3] = a, b, c, d
        for i in range(index.size):
            da, db, dc, dd = points[0, i] - a, points[1, i] - b, points[2, i] - c, points[3, i] - d
            apart, best, owner = da * da + db * db + dc * dc + dd * dd, nearest[i], index[i]
            index[i] = np.int32(k) if apart < best else owner
            nearest[i] = apart if apart < best else best


@kernel
def _look_up(table: np.ndarray, index: np.ndarray, scale: float, values: np.ndarray) -> None:
    for y in range(index.shape[0]):
        j = int(y * scale)
        above, below, down = table[j], table[min(j + 1, len(table) - 1)], y * scale - j
        for x in range(index.shape[1]):
            i, k = np.uint32(x * scale), np.uint32(index[y, x])
            right, across = np.uint32(min(i + 1, len(above) - 1)), x * scale - i
            upper = above[i, k] + across * (above[right, k] - above[i, k])
            lower = below[i, k] + across * (below[right, k] - below[i, k])
            values[y, x] = upper + down * (lower - upper)
