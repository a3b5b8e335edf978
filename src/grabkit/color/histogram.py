"""Smoothed colour histograms."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

_BLUR = 0.1  # The share of a pixel that goes to the next bin each way.
_UNSEEN = 1e-2  # The least that any bin holds, as a share of what an even spread would give it.


@dataclass(frozen=True)
class Histogram:
    """Each pixel counts as a small cloud over nearby bins, both when counted and when costed.

    That makes refitting an exact minimisation, so that it never raises the energy.
    """

    costs: np.ndarray  # (bins, bins, bins) float32

    @classmethod
    def of(cls, colors: np.ndarray, members: np.ndarray, bins: int) -> Self:
        counts = np.bincount(_bin(colors, bins).compress(members), minlength=bins**3)
        counts = _blurred(counts.reshape(bins, bins, bins).astype(np.float32))
        # The likeliest shares that respect the floor: raise bins to it, and scale down the rest.
        floor, scale = _UNSEEN / counts.size, 1 / float(counts.sum())
        for _ in range(3):
            above = counts * scale > floor
            raised = counts.size - int(np.count_nonzero(above))
            scale = (1 - floor * raised) / float((counts * above).sum())
        # As a density, and without the constant that a Gaussian's cost also leaves out.
        densities = np.maximum(counts * scale, floor) * (math.sqrt(math.tau) * bins / 256) ** 3
        return cls(_blurred(-np.log(densities)))

    def refit(self, colors: np.ndarray, members: np.ndarray) -> Self:
        return self.of(colors, members, len(self.costs)) if members.any() else self

    def cost(self, colors: np.ndarray) -> np.ndarray:
        return self.costs.take(_bin(colors, len(self.costs)))


def _bin(colors: np.ndarray, bins: int) -> np.ndarray:
    red, green, blue = colors * np.uint16(bins) >> 8
    return (red * bins + green) * np.int32(bins) + blue


def _blurred(cube: np.ndarray) -> np.ndarray:
    """In place. Neighbours swap equal shares, so the blur is symmetric and keeps the total."""
    for lines in (np.moveaxis(cube, axis, 0) for axis in range(3)):
        passed = _BLUR * (lines[1:] - lines[:-1])
        lines[:-1] += passed
        lines[1:] -= passed
    return cube
