"""The nearest fair samples of each side of a ribbon, and a Gaussian for their colours."""

from typing import NamedTuple, Self

import numpy as np

from grabkit._jit import kernel
from grabkit.matting.ribbon import Ribbon

SHARED = 2  # Consecutive steps that use one set of samples.
_SAMPLES = 32
_TOO_FEW = 5  # With no more fair samples than this, as on a thin part, any others will do.
_NOISE = 3.0  # A variance added to both sides in every channel,
_SHADE = 8.0  # and one added to their brightness.

_SQUARE = np.mgrid[-20:21, -20:21].reshape(2, -1).T  # The paper's 41 x 41,
_SQUARE = _SQUARE[np.square(_SQUARE).sum(axis=1).argsort(kind="stable")]  # from its centre out.


class Sides(NamedTuple):
    """In axes in which the background has mean 0 and variance 1, and neither side is tilted."""

    samples: np.ndarray  # (M, _SAMPLES): the flat positions of the foreground's
    origin: np.ndarray  # (M, 3): the background's mean colour
    axes: np.ndarray  # (M, 3, 3): from a colour's offset from that, to the axes
    mean: np.ndarray  # (M, 3): of the foreground
    variance: np.ndarray  # (M, 3): likewise

    @classmethod
    def along(
        cls, ribbon: Ribbon, image: np.ndarray, mask: np.ndarray, fair: np.ndarray, spacing: float
    ) -> Self:
        """From pixels beyond the ribbon and `fair` ones within it, `spacing` scales apart."""
        kinds = mask.astype(np.uint8, order="C")
        kinds.put(ribbon.pixels, ribbon.inside + 2 * ~fair)
        offsets = np.rint(_SQUARE * max(spacing * ribbon.scale, 1)).astype(int)
        pairs = ribbon.pairs[::SHARED]
        samples = np.empty((len(pairs), 2, _SAMPLES), np.intp)
        _find_samples(kinds, pairs.flatten(), offsets, samples.reshape(-1, _SAMPLES))
        colors = image.reshape(-1, 3).take(samples, axis=0).astype(np.float32)
        # Sums of these whole numbers are exact, however BLAS orders them.
        means = (np.ones(_SAMPLES, np.float32) @ colors).astype(float) / _SAMPLES
        spreads = (colors.mT @ colors) / _SAMPLES - means[..., None] * means[..., None, :]
        spreads += _NOISE * np.eye(3) + _SHADE
        whiten = np.linalg.inv(np.linalg.cholesky(spreads[:, 0]))
        variance, turn = np.linalg.eigh(whiten @ spreads[:, 1] @ whiten.mT)
        axes = turn.mT @ whiten
        mean = np.einsum("mij,mj->mi", axes, means[:, 1] - means[:, 0])
        parts = (part.astype(np.float32) for part in (means[:, 0], axes, mean, variance))
        return cls(samples[:, 1], *parts)

    def place(self, colors: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """(N, 3) colours, each in the axes of its step."""
        offsets = colors - self.origin.take(steps // SHARED, 0)
        return np.einsum("nij,nj->ni", self.axes.take(steps // SHARED, 0), offsets)


@kernel
def _find_samples(
    kinds: np.ndarray, centres: np.ndarray, offsets: np.ndarray, samples: np.ndarray
) -> None:
    """`kinds` is 0 for background and 1 for foreground, and 2 more for pixels that are not fair."""
    height, width = kinds.shape
    for turn in range(centres.size):
        side, found = turn & 1, samples[turn]
        row, column = centres[turn] // width, centres[turn] % width
        i = count = 0
        while count < _SAMPLES and i < len(offsets) * (1 if count > _TOO_FEW else 2):
            again = i >= len(offsets)
            k = i - again * len(offsets)
            y, x = row + offsets[k, 0], column + offsets[k, 1]
            if (y >= 0) & (y < height) & (x >= 0) & (x < width):
                found[count] = y * width + x
                count += kinds[y, x] == side + 2 * again
            i += 1
        for i in range(count, _SAMPLES):
            found[i] = found[i - count] if count else centres[turn]
